#pragma once

#include "model/formats/mlir/module.h"

namespace irscope::mlir {

/// Unknown for a name that is no scalar type of ours.
DType dtypeSpelt(std::string_view name);
/// What it cannot take apart is of the kind Other. Throws SyntaxError for a tensor type that is malformed.
Type parseType(const Module& module, std::string_view text);
/// Whether the two are surely not the same.
bool contradict(const Type& one, const Type& other);

} // namespace irscope::mlir

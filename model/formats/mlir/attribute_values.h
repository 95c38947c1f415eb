#pragma once

#include "model/formats/mlir/module.h"
#include "model/graph/attribute.h"

namespace irscope::mlir {

/// Numbers, strings and lists as what they are, TOSA's enums as their words, and anything else as its text.
AttributeValue valueOf(const Module& module, std::string_view text);

} // namespace irscope::mlir

#pragma once

#include "model/formats/mlir/module.h"

namespace irscope::mlir {

/// "dense", "dense_resource" and their like.
bool isElementsKeyword(std::string_view word);
/// Whether the attribute is a constant's or a global's elements.
bool holdsElements(const Module& module, const NamedAttribute& attribute);

/// The bits of a literal such as -1, 0x7F800000, 1.5e-3 or true. Absent if the dtype cannot hold it.
std::optional<std::uint64_t> bitsOfLiteral(std::string_view literal, DType dtype);

/// For "dense<...> : type". `declared` stands in for a type that is left out. A splat is written out if it takes no
/// more than `budget` bytes, which are then spent. Throws SyntaxError.
Constant decodeElements(const Module& module, std::string_view text, const Type* declared, std::size_t& budget);

/// Gives each operation that has elements its constant, and reports those that do not fit their type.
void decodeConstants(Module& module, Progress& progress);

} // namespace irscope::mlir

#pragma once

#include "model/formats/tosa/wire.h"

namespace irscope::tosa {

/// Whether the root object has a `version` object beside `regions` or `blocks`. Keys may be bare.
/// Never throws, and stops at the first list or object that TOSA does not have.
bool isTosaJson(std::string_view text);

/// The root's version alone, as a flatbuffer whose root is a Header. Throws Failure.
QByteArray encodeJsonVersion(std::string_view text);
/// The whole document as a flatbuffer. Throws Failure with the line and column.
QByteArray encodeJson(std::string_view text, Schema schema, Progress& progress);

} // namespace irscope::tosa

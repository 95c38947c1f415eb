#pragma once

#include "model/core/source.h"
#include "model/formats/tvm/json/record_table.h"

namespace irscope {

/// Reads either layout. Beyond JSON it takes what TVM writes: raw bytes in strings, NaN and Infinity.
/// Throws Failure with the line and column.
RecordTable readRecordTable(const std::shared_ptr<const Source>& source, Progress& progress);

} // namespace irscope

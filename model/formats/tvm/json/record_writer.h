#pragma once

#include "model/core/progress.h"
#include "model/formats/tvm/json/record_table.h"

class QIODevice;

namespace irscope {

/// Writes a table in its layout, spaced as TVM does and with only the escapes that TVM reads in
/// that layout. Throws Failure.
void writeRecordTable(const RecordTable& table, QIODevice& device, Progress& progress);

} // namespace irscope

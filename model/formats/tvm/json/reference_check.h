#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/json/schema.h"

namespace irscope {

/// What the FFI loader lets pass, to its user's harm: a reference to a record of another type than the field's, which
/// it drops, and a call with attributes that are not its operator's. For a table that loads, and a schema with bases.
std::vector<Diagnostic> referenceProblems(const RecordTable& table, const Schema& schema, Progress& progress);

} // namespace irscope

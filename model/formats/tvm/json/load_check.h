#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/json/schema.h"

namespace irscope {

enum class SchemaOrigin {
    Release,     ///< what one release knows, so that release's own demands apply too
    Inferred,    ///< pieced together for a file that no single schema describes
    AllReleases, ///< what every release agrees on, so only damage is an error, and no unknown key or name
};

/// Errors are why the schema's release would not load the table, whatever its stamp says. A problem
/// that repeats gets a few rows and then one that counts the rest.
std::vector<Diagnostic> loadProblems(const RecordTable& table, const Schema& schema, Progress& progress,
                                     SchemaOrigin origin = SchemaOrigin::Release);

} // namespace irscope

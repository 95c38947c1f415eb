#pragma once

#include "model/core/failure.h"
#include "model/formats/tvm/upgrade/origin.h"
#include "model/formats/tvm/upgrade/record_editor.h"

/// What is done before the first step and after the last, whatever the releases.
namespace irscope::upgrade {

std::optional<Diagnostic> firstLoadError(const RecordTable& table, Release release, Progress& progress);

/// An index beyond its table would come to mean something that the upgrade appends. Throws Failure.
void requireSoundIndices(const RecordTable& table, const Origin& origin, Progress& progress);
/// Throws Failure for attributes that no build wrote, since a default in place of a lost value would be a guess.
void requireWholeAttributes(const RecordTable& table, const Origin& origin, Progress& progress);

/// Drops and logs the keys for which TVM refuses a file.
void dropForeignKeys(RecordEditor& editor, Progress& progress);

/// TVM ignores a field that it does not know. Warns of each, and throws Refusal for an operator's attribute
/// that a later release reads.
void reportUnreadFields(RecordEditor& editor, Release target, Progress& progress);
/// Warns of operators that not every build of the target has.
void reportBuildOptions(RecordEditor& editor, Release target);

} // namespace irscope::upgrade

#pragma once

#include "model/formats/tvm/upgrade/origin.h"
#include "model/formats/tvm/upgrade/record_editor.h"

namespace irscope::upgrade {

/// Takes the editor's table through one step: the rules, and what follows from the two schemas.
/// It goes by what each record holds, so a record that is already in the new form stays as it is.
/// `source` is the table that the editor started from. Throws Refusal.
void runStep(const Step& step, const Origin& origin, const RecordTable& source, RecordEditor& editor,
             Progress& progress);

} // namespace irscope::upgrade

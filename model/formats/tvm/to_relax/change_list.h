#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/to_relax/relax_function.h"

namespace irscope::to_relax {

/// What each node of the source became, and what the result lacks. `records` are the result's, by expression.
/// A loss that the user must hear of is added to the notes too.
std::shared_ptr<const ChangeList> listChanges(const Program& program, const RecordTable& source,
                                              const RelaxFunction& function, const std::vector<Index>& records,
                                              std::vector<Diagnostic>& notes);

} // namespace irscope::to_relax

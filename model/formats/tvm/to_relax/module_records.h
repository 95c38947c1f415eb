#pragma once

#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/to_relax/relax_function.h"

namespace irscope::to_relax {

/// How far an expression's value is needed.
enum class Use : std::uint8_t { None, InBlock, BeyondBlock };

/// By expression.
std::vector<Use> usesIn(const RelaxFunction& function);

struct ModuleRecords {
    RecordTable table;
    std::vector<Index> records; ///< by expression; kNone for one that is not used
};

/// A module of TVM 0.26 with the function, none of whose used expressions may be Refused. Throws Failure.
ModuleRecords writeModule(const RelaxFunction& function, const std::vector<Use>& uses, Progress& progress);

} // namespace irscope::to_relax

#pragma once

#include "model/document/conversion.h"
#include "model/formats/tbe/node_plan.h"
#include "model/graph/graph.h"

namespace irscope::tbe {

/// A node's layout and formats depend on its neighbours, so the whole program is planned at once.
struct GraphPlan {
    struct Place {
        Index plan = kNone; ///< whose node makes the value
        Index step = kNone; ///< kNone if no kernel writes it
        Index output = 0;
    };

    std::vector<NodePlan> plans; ///< producers first
    std::vector<Place> places;   ///< by value
    std::vector<Index> nodeOfRecord;

    /// The output that an input comes from, or null if no kernel writes it.
    const PlannedTensor* producedAs(const PlannedTensor& input) const;
    /// kNone for a value that no operator makes.
    Index planOf(Index value) const { return value == kNone ? kNone : places[value].plan; }
    Index nodeOf(Index record) const { return record < nodeOfRecord.size() ? nodeOfRecord[record] : kNone; }
};

/// With dtypes and formats as in the graph. `usesAscendPreset` only chooses the operators that suit the device.
GraphPlan planGraph(const LiftedSource& source, bool usesAscendPreset, const OperatorRegistry& operators,
                    Progress& progress);

/// Why a node that has no plan, or no `tbe_operator`, has no kernel.
QString whyUnmapped(const Node& node, const OperatorRegistry& operators);
/// "reshape has no kernel: it leaves the data as it is".
QString noKernelText(const Node& node, const QString& reason);

} // namespace irscope::tbe

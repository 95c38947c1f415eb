#pragma once

#include "model/core/progress.h"
#include "model/document/dialect.h"
#include "model/graph/graph.h"

namespace irscope {

class OperatorRegistry;

struct SupportMark {
    Index node = kNone;
    bool isTaken = false; ///< by the accelerator; otherwise it stays on the host
    QString condition;    ///< why, as a lower-case clause
};

/// A device that takes some of a graph's operators, and leaves the rest to the host.
struct Accelerator {
    QString name;
    Dialect dialect = Dialect::Relay; ///< of the graphs that it takes from
    std::vector<SupportMark> (*forecast)(const Graph& graph, const OperatorRegistry& operators,
                                         Progress& progress) = nullptr;
};

} // namespace irscope

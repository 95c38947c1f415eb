#pragma once

#include "model/formats/tvm/executor/node_list.h"

namespace irscope::marvell {

/// Errors for nodes that are malformed, beyond their wiring. These stop an export.
std::vector<Diagnostic> malformedNodes(const NodeList& nodes, bool isSerializerGraph, Progress& progress);
/// Warnings for layers whose attributes contradict their inputs, as TVM's miscompilations leave them.
std::vector<Diagnostic> contradictions(const NodeList& nodes, bool isSerializerGraph, Progress& progress);
/// Errors for the root's fields in a backend or nodes file.
std::vector<Diagnostic> wrongRootFields(const NodeList& nodes);
/// Empty if the backend takes it.
QString batchProblem(std::int64_t batch);

} // namespace irscope::marvell

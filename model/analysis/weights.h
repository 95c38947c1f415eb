#pragma once

#include "model/graph/graph.h"

namespace irscope {

class OperatorRegistry;

/// Gives operands without a role the name that the registry has for their position.
void nameOperands(Graph& graph, const OperatorRegistry& operators);

/// Marks constants, and the parameters that feed only weight operands, directly or through calls.
void markWeights(Graph& graph, const OperatorRegistry& operators);

/// A constant that is a string, a shape or a lone number, and so no tensor to count or list.
bool isLiteral(const Graph& graph, const Node& node);
/// By node: whether it is a weight, or a parameter to which every call passes one.
std::vector<bool> weightsAndTheirParameters(const Graph& graph);

} // namespace irscope

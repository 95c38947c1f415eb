#pragma once

#include "model/graph/graph.h"

namespace irscope {

class OperatorRegistry;

/// Gives operands without a role the name that the registry has for their position.
void nameOperands(Graph& graph, const OperatorRegistry& operators);

/// Marks constants, and the parameters that feed only weight operands, directly or through calls, transposes and
/// reshapes.
void markWeights(Graph& graph, const OperatorRegistry& operators);

/// A constant that is a string, a shape or a lone number, and so no tensor to count or list.
bool isLiteral(const Graph& graph, const Node& node);
/// By node: whether it is a weight, or a parameter to which every call passes one.
std::vector<bool> weightsAndTheirParameters(const Graph& graph);
/// By node: the weight that it is, or that it only transposes or reshapes; else kNone.
std::vector<Index> rearrangedWeights(const Graph& graph, const OperatorRegistry& operators,
                                     const std::vector<bool>& isWeight);

} // namespace irscope

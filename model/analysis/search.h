#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

namespace irscope {

enum class SearchSyntax : std::uint8_t {
    Words,            ///< each word must occur somewhere in the node
    RegularExpression ///< must match within one of the node's texts
};

/// Looks, whatever the case, at each node's id, name, operator and label, at its attributes as "strides=[2,2]", and
/// at its types as "float32[1,8]", "float32" and "1x8". Nodes with just that name come first, then those whose name
/// holds it, then the rest. Throws Failure for a malformed expression.
std::vector<Index> findNodes(const Graph& graph, const QString& text, Progress& progress,
                             SearchSyntax syntax = SearchSyntax::Words);

/// Empty if the text can be searched for.
QString patternError(const QString& text, SearchSyntax syntax);

} // namespace irscope

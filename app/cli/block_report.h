#pragma once

#include "model/analysis/blocks.h"

#include <QJsonArray>

namespace irscope {

/// The blocks of every function, each before those in it.
QJsonArray blocksAsJson(const Graph& graph, const BlockTree& tree);
/// The same as a table, down to the depth that a screen or two can hold.
void printBlocks(const Graph& graph, const BlockTree& tree);

} // namespace irscope

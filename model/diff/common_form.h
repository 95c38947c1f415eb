#pragma once

#include "model/analysis/snapshot.h"
#include "model/diff/graph_diff.h"

namespace irscope::diff {

/// As an importer spells a weight's name for a language that has no dots or slashes in its names.
QString asIdentifier(QString name);

/// Whether one is an ONNX model, and the other a model of another dialect that has a typed program.
bool comparesInCommonForm(const Snapshot& before, const Snapshot& after);

/// Two dialects spell every operator and attribute differently, so this compares what the nodes are lifted to. A node
/// that only packs or picks values, rearranges a weight, reshapes around a product of matrices or adds a layer's bias
/// belongs to its neighbour: it has no partner, and is neither added nor removed.
GraphDiff diffInCommonForm(const Snapshot& before, const Snapshot& after, Progress& progress);

} // namespace irscope::diff

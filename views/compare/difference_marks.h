#pragma once

#include "model/diff/comparison.h"
#include "views/canvas/canvas.h"

#include <array>

// How differences are drawn, in the window and in reports. Side 0 is the first graph.
namespace irscope {

/// How the nodes are marked, with what each mark means.
struct DiffLegendEntry {
    NodeMark mark;
    QString meaning;
};
/// By DiffStatus. A node that is the same has its mark only if it holds a change.
const std::array<DiffLegendEntry, 4>& diffLegend();

/// By node, with an invalid colour where nothing differs.
std::vector<NodeMark> differenceMarks(const Comparison& comparison, int side);

/// For SceneOptions::differences.
using DifferingRows = decltype(SceneOptions::differences);
DifferingRows differingRows(const Comparison& comparison, int side);

/// Takes the operators' own colours away, so that the only colours are those of the marks.
void colorByDifference(Scene& scene, std::span<const NodeMark> marks);

/// The value, or for one that would be cut at `length` before it departs from the other, its part from there on.
QString distinctPart(const QString& value, const QString& other, qsizetype length);

} // namespace irscope

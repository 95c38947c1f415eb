#include "views/report/compared_picture.h"

#include "views/report/source_paths.h"

#include <algorithm>

namespace irscope {

ComparedDrawing::ComparedDrawing(const Comparison& comparison, int side, bool hidesPaths)
    : m_marks(differenceMarks(comparison, side))
    , m_rows(differingRows(comparison, side))
    , m_hidesPaths(hidesPaths)
{
    if (!hidesPaths)
        return;
    // A row's name may be cut, so the whole one decides.
    for (const PairDiff& pair : comparison.diff->changed) {
        auto& shown = m_rows[side ? pair.after : pair.before];
        for (qsizetype row = 0; row < shown.size(); ++row)
            shown[row].second = reportedValue(pair.differences[row].subject, shown[row].second, true);
    }
}

ReportPicture ComparedDrawing::pictureOf(Scene scene) const
{
    colorByDifference(scene, m_marks);
    ReportPicture picture{.hidesPaths = m_hidesPaths};
    const auto isMarked = [this](Index node) { return differs(node); };
    for (const SceneBox& box : scene.boxes) {
        if (box.fold == kNone
                ? !differs(box.node)
                : box.style != SceneBox::Style::Block || std::ranges::none_of(scene.folds[box.fold].nodes, isMarked))
            continue;
        const NodeMark& mark = box.fold == kNone ? m_marks[box.node] : diffLegend().front().mark;
        const auto* entry =
            std::ranges::find(diffLegend(), mark.sign, [](const DiffLegendEntry& each) { return each.mark.sign; });
        picture.marks.insert(box.node, {mark.color.rgb(), mark.sign, entry->meaning});
    }
    picture.scene = std::make_shared<const IndexedScene>(std::move(scene));
    return picture;
}

} // namespace irscope

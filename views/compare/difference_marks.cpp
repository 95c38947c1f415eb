#include "views/compare/difference_marks.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr QRgb kUnchangedColor = 0x6e7683;
constexpr qsizetype kLongestDifferingCell = 26;
constexpr std::size_t kMostDifferingRows = 8;

QString differingCell(const QString& text)
{
    return elided(printable(text.left(kLongestDifferingCell + 1)), kLongestDifferingCell);
}

QString boxValueOf(const Difference& difference, bool isAfter)
{
    if (const auto& distance = difference.distance; distance && distance->differingCount && distance->elementCount > 1)
        return u"%L1 of %L2 differ"_s.arg(distance->differingCount).arg(distance->elementCount);
    const QString value = differingValue(difference, isAfter);
    return value.isEmpty() ? u"(absent)"_s
                           : distinctPart(value, differingValue(difference, !isAfter), kLongestDifferingCell);
}

} // namespace

const std::array<DiffLegendEntry, 4>& diffLegend()
{
    static const std::array<DiffLegendEntry, 4> legend{{{{0x7b68c9, u'…'}, u"differs inside"_s},
                                                        {{0x1f8f47, u'+'}, u"added"_s},
                                                        {{0xd83a3a, u'−'}, u"removed"_s},
                                                        {{0xc47400, u'~'}, u"changed"_s}}};
    return legend;
}

std::vector<NodeMark> differenceMarks(const Comparison& comparison, int side)
{
    const std::vector<DiffStatus>& statuses = side ? comparison.diff->statusAfter : comparison.diff->statusBefore;
    const std::vector<bool> holds = holdersOfChanges((side ? comparison.after : comparison.before)->graph, statuses);
    std::vector<NodeMark> marks(statuses.size());
    for (Index node = 0; node < statuses.size(); ++node) {
        if (holds[node] || statuses[node] != DiffStatus::Same)
            marks[node] = diffLegend().at(static_cast<std::size_t>(statuses[node])).mark;
    }
    return marks;
}

DifferingRows differingRows(const Comparison& comparison, int side)
{
    DifferingRows all;
    for (const Index node : side ? comparison.diff->added : comparison.diff->removed)
        all.insert(node, {});
    for (const PairDiff& pair : comparison.diff->changed) {
        auto& rows = all[side ? pair.after : pair.before];
        const std::size_t shown = std::min(pair.differences.size(), kMostDifferingRows);
        for (const Difference& difference : std::span(pair.differences).first(shown))
            rows.emplace_back(differingCell(difference.subject), differingCell(boxValueOf(difference, side == 1)));
        if (shown < pair.differences.size())
            rows.emplace_back(u"and %1 more"_s.arg(pair.differences.size() - shown), QString());
    }
    return all;
}

void colorByDifference(Scene& scene, std::span<const NodeMark> marks)
{
    const auto colorOfNode = [&](Index node) {
        return marks[node].color.isValid() ? marks[node].color.rgb() : QColor(kUnchangedColor).rgb();
    };
    scene.isCompared = true;
    for (SceneBox& box : scene.boxes)
        box.color = box.fold == kNone ? colorOfNode(box.node) : kUnchangedColor;
    for (SceneFrame& frame : scene.frames)
        frame.color = frame.block == kNone ? colorOfNode(frame.node) : kUnchangedColor;
}

QString distinctPart(const QString& value, const QString& other, qsizetype length)
{
    const qsizetype shared = std::ranges::mismatch(value, other).in1 - value.begin();
    if (std::max(value.size(), other.size()) <= length || shared < length * 2 / 3)
        return value;
    return u'…' + value.mid(shared - length / 3);
}

} // namespace irscope

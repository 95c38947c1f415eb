#include "model/analysis/accelerator.h"

#include "model/core/text.h"
#include "model/graph/graph.h"

#include <QLocale>

#include <algorithm>

namespace irscope {

std::span<const SupportMark> DevicePlacement::onHost() const
{
    return {marks.begin(), std::ranges::find_if(marks, &SupportMark::isTaken)};
}

std::vector<std::vector<const SupportMark*>> DevicePlacement::hostCauses() const
{
    QMap<std::pair<QString, QString>, std::vector<const SupportMark*>> byCause;
    for (const SupportMark& mark : onHost())
        byCause[{mark.op, mark.condition}].push_back(&mark);
    std::vector<std::vector<const SupportMark*>> causes(byCause.begin(), byCause.end());
    std::ranges::stable_sort(causes, std::greater(), [](const auto& cause) { return cause.size(); });
    return causes;
}

QString DevicePlacement::share() const
{
    const QString taken = QLocale(QLocale::English).toString(qint64{std::ssize(marks) - std::ssize(onHost())})
                          + u" of "_s + counted(std::ssize(marks), u"operator"_s);
    return regions.isEmpty() ? taken : taken + u", in "_s + counted(regions.size(), u"region"_s);
}

PlacementChanges::PlacementChanges(DevicePlacement placement, const Graph& graph)
    : m_placement(std::move(placement))
{
    const auto add = [&](const SupportMark& mark, const QString& after) {
        const Node& node = graph.nodes[mark.node];
        m_changes.back().push_back({printable(node.id), printable(mark.op), after, node.record, mark.region});
        ++m_groups.back().count;
    };
    for (const std::vector<const SupportMark*>& cause : m_placement.hostCauses()) {
        m_groups.push_back({u"Stays on the host"_s, u"%1: %2."_s.arg(printable(cause[0]->op), cause[0]->condition),
                            ChangeKind::Dropped});
        m_changes.emplace_back();
        for (const SupportMark* mark : cause)
            add(*mark, u"on the host"_s);
    }
    Index region = kNone;
    for (const SupportMark& mark : std::span(m_placement.marks).subspan(m_placement.onHost().size())) {
        if (std::exchange(region, mark.region) != mark.region) {
            m_groups.push_back(
                {u"Goes into regions"_s, u"Region %1 is %2."_s.arg(region).arg(m_placement.regions[region])});
            m_changes.emplace_back();
        }
        add(mark, mark.condition);
    }
}

const DevicePlacement* placementIn(const ConversionResult& result)
{
    const auto* changes =
        result.outputs.empty() ? nullptr : dynamic_cast<const PlacementChanges*>(result.outputs.front().changes.get());
    return changes ? &changes->placement() : nullptr;
}

} // namespace irscope

#include "model/core/text.h"
#include "views/compare/block_names.h"
#include "views/report/compared_picture.h"
#include "views/report/sections.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostDifferencesOfAPlace = 4;
constexpr std::size_t kMostNeighboursOfANode = 4;
constexpr qsizetype kMostNodesInATitle = 3;

/// The nodes that feed it, or those that it feeds, in its own function.
std::vector<Index> nextTo(const Graph& graph, Index index, bool upstream)
{
    const Node& node = graph.nodes[index];
    std::vector<Index> found;
    const auto add = [&](Index other) {
        if (found.size() < kMostNeighboursOfANode && !graph.nodes[other].isWeight
            && graph.nodes[other].function == node.function && std::ranges::find(found, other) == found.end())
            found.push_back(other);
    };
    if (upstream) {
        for (const Operand& operand : graph.operandsOf(node)) {
            if (operand.value != kNone)
                add(graph.values[operand.value].producer);
        }
    } else {
        for (Index result = 0; result < node.results.count; ++result)
            std::ranges::for_each(graph.usersOf[node.results.first + result], add);
    }
    return found;
}

/// A tuple or a pick from one says little, so what lies behind it counts too.
std::vector<Index> surroundingsOf(const Graph& graph, Index node)
{
    std::vector<Index> all;
    for (const bool upstream : {true, false}) {
        for (const Index neighbour : nextTo(graph, node, upstream)) {
            all.push_back(neighbour);
            if (graph.nodes[neighbour].kind == NodeKind::Structure)
                std::ranges::copy(nextTo(graph, neighbour, upstream), std::back_inserter(all));
        }
    }
    return all;
}

/// Differences that touch each other, and what is around them in either graph.
struct DifferingPlace {
    std::vector<BothSides<Index>> differing;
    BothSides<std::vector<Index>> shown;
};

class PlaceFinder {
public:
    explicit PlaceFinder(const Comparison& comparison)
        : m_diff(*comparison.diff)
        , m_graphs{&comparison.before->graph, &comparison.after->graph}
        , m_isLeft{std::vector<bool>(m_graphs[0]->nodes.size()), std::vector<bool>(m_graphs[1]->nodes.size())}
    {
        const DiffChangeList& changes = *comparison.changes;
        for (Index group = 0; group < changes.groups().size(); ++group) {
            for (Index row = 0; !changes.isIncidental(group) && row < changes.groups()[group].count; ++row) {
                const auto [before, after] = changes.nodesOf(group, row);
                const BothSides<Index> pair{before, after};
                if (!hasNeighbourhood(pair))
                    continue;
                m_starts.push_back(pair);
                setLeft(pair, true);
            }
        }
    }

    std::vector<DifferingPlace> find(std::size_t most)
    {
        std::vector<DifferingPlace> places;
        for (auto start = m_starts.begin(); start != m_starts.end() && places.size() < most; ++start) {
            if (isLeft(*start))
                places.push_back(grow(*start));
        }
        return places;
    }

    bool hasMore() const
    {
        return std::ranges::any_of(m_starts, [this](const BothSides<Index>& pair) { return isLeft(pair); });
    }

private:
    /// Not a node of a function that is new or gone as a whole, nor one that stands alone, as in a file of weights.
    bool hasNeighbourhood(const BothSides<Index>& pair) const
    {
        const int side = pair[1] != kNone;
        if (pair.at(side) == kNone)
            return false;
        const Index function = m_graphs.at(side)->nodes[pair.at(side)].function;
        return (side ? m_diff.beforeOfFunction : m_diff.afterOfFunction)[function] != kNone
               && !surroundingsOf(*m_graphs.at(side), pair.at(side)).empty();
    }

    bool isLeft(const BothSides<Index>& pair) const
    {
        return pair[1] != kNone ? m_isLeft[1][pair[1]] : m_isLeft[0][pair[0]];
    }

    void setLeft(const BothSides<Index>& pair, bool value)
    {
        for (const int side : {0, 1}) {
            if (pair.at(side) != kNone)
                m_isLeft.at(side)[pair.at(side)] = value;
        }
    }

    DifferingPlace grow(const BothSides<Index>& start)
    {
        DifferingPlace place;
        const auto show = [&](const BothSides<Index>& pair) {
            for (const int side : {0, 1}) {
                if (pair.at(side) != kNone)
                    place.shown.at(side).push_back(pair.at(side));
            }
            if (isLeft(pair) && place.differing.size() < kMostDifferencesOfAPlace) {
                setLeft(pair, false);
                place.differing.push_back(pair);
            }
        };
        show(start);
        // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
        for (std::size_t next = 0; next < place.differing.size(); ++next) {
            const BothSides<Index> pair = place.differing[next];
            for (const Index node : pair[0] == kNone ? std::vector<Index>() : surroundingsOf(*m_graphs[0], pair[0]))
                show({node, m_diff.afterOfNode[node]});
            for (const Index node : pair[1] == kNone ? std::vector<Index>() : surroundingsOf(*m_graphs[1], pair[1]))
                show({m_diff.beforeOfNode[node], node});
        }
        return place;
    }

    const GraphDiff& m_diff;
    BothSides<const Graph*> m_graphs;
    BothSides<std::vector<bool>> m_isLeft; ///< by node: it differs, and is in no place yet
    std::vector<BothSides<Index>> m_starts;
};

QString titleOfPlace(const DifferingPlace& place, const Comparison& comparison)
{
    QStringList parts;
    for (const auto& [before, after] : place.differing) {
        const QString& id =
            after != kNone ? comparison.after->graph.nodes[after].id : comparison.before->graph.nodes[before].id;
        parts << elided(id, 60) + (before == kNone ? u" added"_s : after == kNone ? u" removed"_s : u" changed"_s);
    }
    const QString title = parts.mid(0, kMostNodesInATitle).join(u", "_s);
    return parts.size() > kMostNodesInATitle ? title + u" and %1 more"_s.arg(parts.size() - kMostNodesInATitle) : title;
}

} // namespace

ReportSection neighbourhoodSection(const Comparison& comparison, const ComparedBlocks& blocks, bool hidesPaths,
                                   std::size_t mostPlaces, Progress& progress)
{
    ReportSection section{.title = u"Where they differ"_s};
    PlaceFinder finder(comparison);
    const BothSides<ComparedDrawing> drawings{{{comparison, 0, hidesPaths}, {comparison, 1, hidesPaths}}};
    for (const DifferingPlace& place : finder.find(mostPlaces)) {
        ReportFigure figure{.title = titleOfPlace(place, comparison)};
        if (const QString path = blocks.pathOf(place.differing[0][0], place.differing[0][1]); !path.isEmpty())
            figure.title.prepend(path + u": "_s);
        for (const int side : {0, 1}) {
            const std::vector<Index>& nodes = place.shown.at(side);
            if (nodes.empty())
                continue;
            const SnapshotPtr& snapshot = side ? comparison.after : comparison.before;
            const SceneOptions options{.isCompact = true, .differences = drawings.at(side).rows(), .onlyNodes = nodes};
            Scene scene = buildScene(snapshot, snapshot->graph.nodes[nodes.front()].function, options, progress);
            figure.parts.push_back({side ? u"After"_s : u"Before"_s, drawings.at(side).pictureOf(std::move(scene))});
        }
        section.figures.push_back(std::move(figure));
    }
    if (finder.hasMore())
        section.notes << u"Only the first %1 are drawn."_s.arg(counted(std::ssize(section.figures), u"place"_s));
    return section;
}

} // namespace irscope

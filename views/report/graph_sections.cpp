#include "model/analysis/repeats.h"
#include "model/core/text.h"
#include "views/report/compared_picture.h"
#include "views/report/sections.h"
#include "views/timing_heat.h"

#include <algorithm>

namespace irscope {
namespace {

/// A box with so many edges counts as two.
constexpr std::size_t kEdgesPerBox = 16;

/// Chooses what to fold, so that a function of any size takes a bounded number of boxes, and says what it chose.
class Drawing {
public:
    /// `compared` is null without a comparison.
    Drawing(const SnapshotPtr& snapshot, const ComparedDrawing* compared, const ReportFormat& format,
            Progress& progress)
        : m_snapshot(snapshot)
        , m_graph(snapshot->graph)
        , m_compared(compared)
        , m_mostBoxes(format.mostBoxes)
        , m_isCompact(!format.isForPrograms)
        , m_progress(progress)
    {
        for (Index node = 0; compared && node < m_graph.nodes.size(); ++node)
            m_differs.push_back(compared->differs(node));
    }

    ReportSection section(const QString& title, bool hidesPaths, const TimedGraph* timed = nullptr) &&
    {
        if (timed)
            m_times = timeLabels(*timed);
        Scene scene = boundedScene();
        if (timed)
            colorByTime(scene, *timed);
        if (scene.heat)
            m_notes << u"Nodes are coloured by time, from blue for the quickest to red for the slowest."_s;
        for (SceneBox& box : scene.boxes) {
            if (box.fold != kNone)
                box.canExpand = box.hasBody = false;
        }
        m_notes.prepend(captionOf(scene));
        ReportPicture picture = m_compared
                                    ? m_compared->pictureOf(std::move(scene))
                                    : ReportPicture{.scene = std::make_shared<const IndexedScene>(std::move(scene)),
                                                    .hidesPaths = hidesPaths};
        explainMarks(picture);
        return {.title = title, .notes = {m_notes.join(u' ')}, .picture = std::move(picture)};
    }

private:
    /// Nothing for a weight that is drawn inside its users.
    std::size_t costOf(Index index) const
    {
        const Node& node = m_graph.nodes[index];
        const auto isOutput = [&](Index user) { return m_graph.nodes[user].kind == NodeKind::Output; };
        if (node.isWeight && node.results.count == 1) {
            const std::span<const Index> users = m_graph.usersOf[node.results.first];
            if (!users.empty() && std::ranges::none_of(users, isOutput))
                return 0;
        }
        return 1 + (node.operands.count + node.results.count) / kEdgesPerBox;
    }

    std::size_t costOfFunction(Index function) const
    {
        std::size_t sum = 0;
        for (const Index node : m_graph.nodesOf[function])
            sum += costOf(node);
        return sum;
    }

    Scene boundedScene()
    {
        std::size_t whole = 0;
        for (Index function = 0; function < m_graph.functions.size(); ++function)
            whole += costOfFunction(function);
        // An expanded call has no box to show its time.
        if (whole <= m_mostBoxes && m_times.isEmpty()) {
            // A function is drawn once for each call, so it may still be too much.
            Scene expanded = draw({.exploration = {.expandsBodies = true}});
            if (expanded.boxes.size() <= m_mostBoxes)
                return expanded;
        }
        if (costOfFunction(m_graph.entry) <= m_mostBoxes)
            return draw({});

        SceneOptions options;
        std::vector<std::vector<Index>> runs;
        const bool foldsUnchanged = std::find(m_differs.begin(), m_differs.end(), true) != m_differs.end();
        if (foldsUnchanged) {
            runs = unchangedStretches(m_graph, m_graph.entry, m_differs);
        } else {
            options.exploration.collapsesRepeats = true;
            for (Repeat& repeat : findRepeats(m_graph, m_graph.entry, *m_snapshot->operators, m_progress))
                runs.push_back(std::move(repeat.nodes));
        }
        std::vector<Index> rest = keepWhatFits(runs);
        if (!runs.empty()) {
            m_notes << (foldsUnchanged ? u"It is large, so each unchanged stretch is one box."_s
                                       : u"It is large, so each run of repeated blocks is one box."_s);
        }
        if (foldsUnchanged) {
            for (const std::vector<Index>& run : runs)
                options.folds.push_back({run, counted(std::ssize(run), u"unchanged node"_s)});
        }
        if (!rest.empty()) {
            m_notes << u"The picture is cut: one box stands for the last %1. irscope render draws them all."_s.arg(
                counted(std::ssize(rest), u"node"_s));
            options.folds.push_back({rest, counted(std::ssize(rest), u"more node"_s)});
        }
        return draw(std::move(options));
    }

    /// By run: the edges that enter or leave it.
    std::vector<std::size_t> edgeCountsOf(const std::vector<Index>& runOf, std::size_t runCount) const
    {
        std::vector<std::size_t> counts(runCount);
        for (const Index user : m_graph.nodesOf[m_graph.entry]) {
            for (const Operand& operand : m_graph.operandsOf(m_graph.nodes[user])) {
                const Index producer = operand.value == kNone ? user : m_graph.values[operand.value].producer;
                if (runOf[producer] == runOf[user] || m_graph.nodes[producer].isWeight)
                    continue;
                for (const Index run : {runOf[producer], runOf[user]}) {
                    if (run != kNone)
                        ++counts[run];
                }
            }
        }
        return counts;
    }

    /// Keeps the runs that there is room for, and gives the nodes that there is none for.
    std::vector<Index> keepWhatFits(std::vector<std::vector<Index>>& runs) const
    {
        std::vector<Index> runOf(m_graph.nodes.size(), kNone);
        for (Index run = 0; run < runs.size(); ++run) {
            for (const Index node : runs[run])
                runOf[node] = run;
        }
        const std::vector<std::size_t> edgeCounts = edgeCountsOf(runOf, runs.size());
        std::vector<bool> isKept(runs.size());
        std::vector<std::vector<Index>> kept;
        std::vector<Index> rest;
        std::size_t used = 0;
        for (const Index node : m_graph.nodesOf[m_graph.entry]) {
            const Index run = runOf[node];
            if (!costOf(node) || (run != kNone && isKept[run]))
                continue;
            used += run == kNone ? costOf(node) : 1 + edgeCounts[run] / kEdgesPerBox;
            if (used >= m_mostBoxes) {
                rest.push_back(node);
            } else if (run != kNone) {
                isKept[run] = true;
                kept.push_back(std::move(runs[run]));
            }
        }
        runs = std::move(kept);
        return rest;
    }

    Scene draw(SceneOptions options) const
    {
        options.times = m_times;
        options.isCompact = m_isCompact;
        if (m_compared)
            options.differences = m_compared->rows();
        return buildScene(m_snapshot, m_graph.entry, options, m_progress);
    }

    QString captionOf(const Scene& scene) const
    {
        QSet<Index> drawn{m_graph.entry};
        for (const SceneBox& box : scene.boxes)
            drawn.insert(m_graph.nodes[box.node].function);
        const qint64 others = std::ssize(m_graph.functions) - drawn.size();
        const QString caption = u"The function %1"_s.arg(elided(m_graph.functions[m_graph.entry].name, 100));
        return others ? caption + u", without the insides of %1."_s.arg(counted(others, u"other function"_s))
                      : caption + u'.';
    }

    void explainMarks(const ReportPicture& picture)
    {
        QStringList legend;
        for (const DiffLegendEntry& entry : diffLegend()) {
            if (std::ranges::count(picture.marks, entry.mark.sign, &ReportPicture::Mark::sign))
                legend << entry.mark.sign + u" "_s + entry.meaning;
        }
        if (!legend.isEmpty())
            m_notes << u"Marks: %1."_s.arg(legend.join(u", "_s));
    }

    SnapshotPtr m_snapshot;
    const Graph& m_graph;
    const ComparedDrawing* m_compared;
    Index m_mostBoxes;
    bool m_isCompact;
    Progress& m_progress;
    std::vector<bool> m_differs; ///< by node: itself, or something inside it
    QHash<Index, QString> m_times;
    QStringList m_notes;
};

} // namespace

std::vector<ReportSection> graphSections(const ReportSubject& subject, const ReportFormat& format, Progress& progress)
{
    const QString title = u"Graph"_s;
    if (subject.snapshot->graph.entry == kNone)
        return {{.title = title, .notes = {u"The file holds no graph to draw."_s}}};
    if (!format.mostBoxes)
        return {
            {.title = title, .notes = {u"This format holds no picture. The node table names each node's inputs."_s}}};
    if (!subject.comparison)
        return {Drawing(subject.snapshot, nullptr, format, progress)
                    .section(title, subject.hidesPaths, subject.timings.get())};

    const ComparedDrawing after(*subject.comparison, 1, subject.hidesPaths);
    std::vector sections{
        Drawing(subject.snapshot, &after, format, progress).section(title, subject.hidesPaths, subject.timings.get())};
    if (!subject.comparison->diff->removed.empty()) {
        const ComparedDrawing before(*subject.comparison, 0, subject.hidesPaths);
        sections.push_back(
            Drawing(subject.comparison->before, &before, format, progress).section(u"Old graph"_s, subject.hidesPaths));
    }
    return sections;
}

} // namespace irscope

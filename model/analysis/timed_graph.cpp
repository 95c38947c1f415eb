#include "model/analysis/timed_graph.h"

#include "model/core/text.h"

#include <QHash>
#include <QSet>

#include <algorithm>
#include <array>
#include <map>

namespace irscope {
namespace {

bool takesTime(const Node& node)
{
    return node.kind == NodeKind::Operator || node.kind == NodeKind::Call;
}

/// The compiled function that the node calls. A high-level operator has none, though a kernel may be named after it.
QString calledKernel(const Graph& graph, const Node& node)
{
    if (findAttribute(graph.attributesOf(node), u"func_name"))
        return node.op;
    const bool isInline =
        node.bodies.count && graph.functions[graph.bodiesOf(node).front()].kind == FunctionKind::Group;
    return isInline ? QString() : node.label;
}

QString kernelHash(const Graph& graph, const Node& node)
{
    const AttributeValue* hash = findAttribute(graph.attributesOf(node), u"hash");
    if (!hash && node.bodies.count)
        hash = findAttribute(graph.functions[graph.bodiesOf(node).front()].attributes.of(graph.attributes), u"hash");
    return hash ? hash->text() : QString();
}

/// As a row spells it. Only an operator's results are sure to be among the tensors that a profiler lists.
std::optional<QString> fixedResultShape(const Graph& graph, const Node& node, bool isLast)
{
    if (node.kind != NodeKind::Operator || !node.results.count)
        return {};
    const ValueType* type = graph.typeOf(&graph.resultsOf(node)[isLast ? node.results.count - 1 : 0]);
    if (!type || type->kind != ValueType::Kind::Tensor || !type->shape)
        return {};
    QStringList sizes;
    for (const Extent& extent : *type->shape) {
        if (extent.size < 0)
            return {};
        sizes << QString::number(extent.size);
    }
    return sizes.join(u',');
}

/// The nodes by each thing that a row can call them, in the graph's order.
struct TimeableNodes {
    using Lists = QHash<QString, std::vector<Index>>;

    TimeableNodes(const Graph& graph, Progress& progress)
    {
        for (Index index = 0; index < graph.nodes.size(); ++index) {
            progress.poll();
            const Node& node = graph.nodes[index];
            if (node.kind == NodeKind::Input || node.kind == NodeKind::Constant)
                inputs.insert(node.name);
            if (!takesTime(node))
                continue;
            byName[node.name].push_back(index);
            byKernel[calledKernel(graph, node)].push_back(index);
            byHash[kernelHash(graph, node)].push_back(index);
        }
        for (Lists* lists : {&byName, &byKernel, &byHash})
            lists->remove(QString());
    }

    Lists byName, byKernel, byHash;
    QSet<QString> inputs;
};

class TimingMatcher {
public:
    TimingMatcher(const Graph& graph, const TimeableNodes& nodes, TimedGraph result)
        : m_graph(graph)
        , m_nodes(nodes)
        , m_rows(result.table->rows)
        , m_result(std::move(result))
    {
    }

    TimedGraph match(Progress& progress) &&
    {
        for (Peers& peers : peersByName()) {
            progress.poll();
            splitByShape(std::move(peers));
        }
        const bool isOrdered = followsTheGraph();
        for (const Peers& peers : m_peers)
            assign(peers, isOrdered);
        findUntimed();
        return std::move(m_result);
    }

private:
    /// Rows and nodes that nothing seen so far tells apart.
    struct Peers {
        std::vector<Index> rows;
        std::vector<Index> nodes;
        TimeMatch match = TimeMatch::Name;
    };

    void leaveOut(Index index, TimeMatch why)
    {
        const TimingRow& row = m_rows[index];
        m_result.entries.push_back(
            {kNone, index, row.microseconds, row.calls, row.isOverhead ? TimeMatch::Overhead : why});
        ++m_result.unmatchedRows;
    }

    std::vector<Peers> peersByName()
    {
        std::vector<Peers> all;
        QHash<const std::vector<Index>*, std::size_t> peersOfList;
        for (Index index = 0; index < m_rows.size(); ++index) {
            const TimingRow& row = m_rows[index];
            const bool isByHash = row.node.isEmpty() && !m_nodes.byKernel.contains(row.kernel);
            const TimeableNodes::Lists& lists = isByHash             ? m_nodes.byHash
                                                : row.node.isEmpty() ? m_nodes.byKernel
                                                                     : m_nodes.byName;
            const auto found = lists.constFind(isByHash ? row.hash : row.name());
            if (found == lists.cend()) {
                if (!row.node.isEmpty() && m_nodes.inputs.contains(row.node))
                    ++m_result.inputRows;
                else
                    leaveOut(index, TimeMatch::UnknownName);
                continue;
            }
            if (!peersOfList.contains(&*found)) {
                peersOfList.insert(&*found, all.size());
                all.push_back({{}, *found, isByHash ? TimeMatch::Hash : TimeMatch::Name});
            }
            all[peersOfList.value(&*found)].rows.push_back(index);
        }
        return all;
    }

    /// Also by kernel, where rows name both a node and its kernel. What either side does not state is left aside.
    void splitByShape(Peers whole)
    {
        const bool isLast = m_result.table->hasLastShapes;
        const bool usesShapes =
            std::ranges::all_of(whole.rows, [&](Index row) { return m_rows[row].shape.has_value(); })
            && std::ranges::all_of(whole.nodes, [&](Index node) {
                   return fixedResultShape(m_graph, m_graph.nodes[node], isLast).has_value();
               });
        const bool usesKernels = std::ranges::all_of(
            whole.rows, [&](Index row) { return !m_rows[row].node.isEmpty() && !m_rows[row].kernel.isEmpty(); });
        std::map<std::pair<QString, QString>, Peers> parts;
        QSet<QString> kernels;
        for (const Index index : whole.nodes) {
            const Node& node = m_graph.nodes[index];
            const QString kernel = usesKernels ? calledKernel(m_graph, node) : QString();
            kernels.insert(kernel);
            parts[{kernel, usesShapes ? fixedResultShape(m_graph, node, isLast).value_or(QString()) : QString()}]
                .nodes.push_back(index);
        }
        for (const Index index : whole.rows) {
            const TimingRow& row = m_rows[index];
            const QString kernel = usesKernels ? row.kernel : QString();
            const auto part = parts.find({kernel, usesShapes ? row.shape.value_or(QString()) : QString()});
            if (part != parts.end())
                part->second.rows.push_back(index);
            else
                leaveOut(index, kernels.contains(kernel) ? TimeMatch::OtherShape : TimeMatch::OtherKernel);
        }
        for (auto& [key, part] : parts) {
            part.match = whole.match;
            if (!part.rows.empty())
                m_peers.push_back(std::move(part));
        }
    }

    /// Whether the rows are in the order of the nodes. Those that have one node each must bear it out, since a table
    /// may have been sorted by its writer or in a spreadsheet.
    bool followsTheGraph() const
    {
        std::vector<std::pair<Index, Index>> sure;
        for (const Peers& peers : m_peers) {
            if (peers.rows.size() == 1 && peers.nodes.size() == 1)
                sure.emplace_back(peers.rows.front(), peers.nodes.front());
        }
        std::ranges::sort(sure);
        if (!std::ranges::is_sorted(sure, {}, &std::pair<Index, Index>::second))
            return false;
        return m_result.table->isInRunOrder
               || (sure.size() > 1 && !std::ranges::is_sorted(m_rows, std::greater(), &TimingRow::microseconds)
                   && !std::ranges::is_sorted(m_rows, {}, &TimingRow::microseconds));
    }

    void give(TimedEntry entry)
    {
        const QString& hash = m_rows[entry.row].hash;
        const QString own = hash.isEmpty() ? QString() : kernelHash(m_graph, m_graph.nodes[entry.node]);
        if (!own.isEmpty() && own != hash && !entry.isGuess())
            entry.match = TimeMatch::OtherHash;
        if (const auto known = m_entryOfNode.constFind(entry.node); known != m_entryOfNode.cend()) {
            TimedEntry& first = m_result.entries[*known];
            first.microseconds += entry.microseconds;
            first.calls += entry.calls;
            first.match = std::max({first.match, entry.match, TimeMatch::Sum});
            return;
        }
        m_entryOfNode.insert(entry.node, m_result.entries.size());
        m_result.entries.push_back(entry);
        ++m_result.timedNodes;
    }

    void assign(const Peers& peers, bool isOrdered)
    {
        double sum = 0;
        qint64 calls = 0;
        for (const Index row : peers.rows) {
            sum += m_rows[row].microseconds;
            calls += m_rows[row].calls;
        }
        const qint64 count = std::ssize(peers.nodes);
        if (count == 1)
            return give(
                {peers.nodes.front(), peers.rows.front(), sum, calls, calls > 1 ? TimeMatch::Sum : peers.match});
        const bool pairsUp = isOrdered && std::ssize(peers.rows) == count && calls == count;
        for (qint64 each = 0; each < count; ++each) {
            const Index row = peers.rows[pairsUp ? each : 0];
            give({peers.nodes[each], row, pairsUp ? m_rows[row].microseconds : sum / static_cast<double>(count),
                  std::max<qint64>(1, calls / count), pairsUp ? TimeMatch::Order : TimeMatch::Shared});
        }
    }

    void findUntimed()
    {
        QSet<Index> functions;
        for (const TimedEntry& entry : m_result.entries) {
            if (entry.node != kNone)
                functions.insert(m_graph.nodes[entry.node].function);
        }
        for (Index node = 0; node < m_graph.nodes.size(); ++node) {
            if (takesTime(m_graph.nodes[node]) && functions.contains(m_graph.nodes[node].function)
                && !m_entryOfNode.contains(node))
                m_result.untimed.push_back(node);
        }
    }

    const Graph& m_graph;
    const TimeableNodes& m_nodes;
    const std::vector<TimingRow>& m_rows;
    TimedGraph m_result;
    std::vector<Peers> m_peers;
    QHash<Index, std::size_t> m_entryOfNode;
};

void judgeTimingMatch(TimedGraph& timed)
{
    const auto countOfMatch = [&](TimeMatch match) -> qint64 {
        return std::ranges::count(timed.entries, match, &TimedEntry::match);
    };
    if (!timed.timedNodes) {
        const bool isCompiled = timed.snapshot->document->dialect() == Dialect::ExecutorGraph;
        timed.notes.push_back({Severity::Warning,
                               {},
                               u"no row matches an operator of this graph, so nothing is coloured"_s,
                               kNone,
                               isCompiled ? u"the times are of another model or build"_s
                                          : u"rows name compiled kernels, so use the graph that was run"_s});
        return;
    }
    const qint64 strangers = timed.unmatchedRows - countOfMatch(TimeMatch::Overhead);
    QStringList gaps;
    if (strangers)
        gaps << u"no node for "_s + counted(strangers, u"row"_s);
    if (!timed.untimed.empty())
        gaps << u"no time for "_s + counted(std::ssize(timed.untimed), u"node"_s);
    if (!gaps.isEmpty()) {
        timed.notes.push_back(
            {Severity::Warning,
             {},
             u"there is %1, so the times may be incomplete or of another model or build"_s.arg(gaps.join(u" and "_s))});
    }
    // Compilers give the kernels of different models the same names.
    for (TimedEntry& entry : timed.entries) {
        if (gaps.size() == 2 && entry.node != kNone && !entry.isGuess() && timed.table->rows[entry.row].hash.isEmpty())
            entry.match = TimeMatch::NameAlone;
        timed.guessedNodes += entry.isGuess();
    }
    const std::array<std::pair<TimeMatch, QString>, 3> causes{
        {{TimeMatch::Shared, u"the file does not tell apart nodes of one name and shape, so they share their sum"_s},
         {TimeMatch::OtherHash, u"the kernel has the name of the row, but another hash"_s},
         {TimeMatch::NameAlone, u"another model can have kernels of the same names"_s}}};
    for (const auto& [match, cause] : causes) {
        if (const qint64 count = countOfMatch(match))
            timed.notes.push_back(
                {Severity::Note, {}, u"the time is a guess (≈) for %1: %2"_s.arg(counted(count, u"node"_s), cause)});
    }
}

TimedGraphPtr finishedTimedGraph(TimedGraph timed, const QString& choice)
{
    std::ranges::stable_sort(timed.entries, std::greater(), &TimedEntry::microseconds);
    for (const TimedEntry& entry : timed.entries)
        timed.microseconds += entry.microseconds;
    timed.notes.insert(timed.notes.end(), timed.table->problems.begin(), timed.table->problems.end());
    if (const qint64 count = std::ssize(timed.document->tables()); count > 1) {
        timed.notes.push_back({Severity::Note,
                               {},
                               u"the file holds %1; the one at %2 is shown, %3"_s.arg(counted(count, u"table"_s),
                                                                                      timed.table->place, choice)});
    }
    return std::make_shared<const TimedGraph>(std::move(timed));
}

} // namespace

QString TimedEntry::matchText() const
{
    static constexpr std::array kTexts{"by name"_L1,
                                       "by hash"_L1,
                                       "by order of calls"_L1,
                                       "sum of its calls"_L1,
                                       "guess: shared equally"_L1,
                                       "guess: other hash"_L1,
                                       "guess: name alone"_L1,
                                       "no node of that name"_L1,
                                       "no node: other kernel"_L1,
                                       "no node: other shape"_L1,
                                       "no node: runtime's own"_L1,
                                       ""_L1};
    return kTexts.at(static_cast<std::size_t>(match));
}

const QString& TimedGraph::nameOf(const TimedEntry& entry) const
{
    return entry.node == kNone ? table->rows[entry.row].name() : snapshot->graph.nodes[entry.node].id;
}

double TimedGraph::percentOf(const TimedEntry& entry) const
{
    return microseconds > 0 ? 100 * entry.microseconds / microseconds : 0;
}

QString TimedGraph::summary() const
{
    if (!snapshot)
        return u"%1 in %2"_s.arg(durationText(microseconds), counted(std::ssize(entries), u"row"_s));
    QStringList parts{durationText(microseconds) + u" in all"_s, counted(timedNodes, u"node"_s) + u" timed"_s};
    if (guessedNodes)
        parts << u"%1 by a guess"_s.arg(guessedNodes);
    if (unmatchedRows)
        parts << counted(unmatchedRows, u"row"_s) + u" without a node"_s;
    return parts.join(u", "_s);
}

TimedGraphPtr matchTimings(const TimingsPtr& timings, const QString& path, const SnapshotPtr& snapshot,
                           Progress& progress)
{
    progress.beginStage(u"Matching the times"_s);
    const TimeableNodes nodes(snapshot->graph, progress);
    const auto fitOf = [](const TimedGraph& timed) { return std::pair(timed.timedNodes, -timed.unmatchedRows); };
    TimedGraph best;
    for (const TimingTable& table : timings->tables()) {
        TimedGraph timed = TimingMatcher(snapshot->graph, nodes, {snapshot, timings, path, &table}).match(progress);
        if (!best.table || fitOf(timed) >= fitOf(best))
            best = std::move(timed);
    }
    judgeTimingMatch(best);
    return finishedTimedGraph(std::move(best), u"the last of those that fit the graph best"_s);
}

TimedGraphPtr listTimings(const TimingsPtr& timings, const QString& path)
{
    TimedGraph timed{nullptr, timings, path, &timings->tables().back()};
    timed.entries.reserve(timed.table->rows.size());
    for (Index index = 0; const TimingRow& row : timed.table->rows)
        timed.entries.push_back({kNone, index++, row.microseconds, row.calls});
    return finishedTimedGraph(std::move(timed), u"and a graph gets the one that fits it"_s);
}

} // namespace irscope

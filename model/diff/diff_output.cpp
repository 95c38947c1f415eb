#include "model/diff/diff_output.h"

#include "model/core/text.h"

#include <QJsonArray>
#include <QLocale>
#include <QStringList>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

constexpr auto kTypeFollows = "A type differs along with an operand's."_L1;

QString operatorOf(const Node& node)
{
    if (!node.op.isEmpty())
        return node.op;
    return node.kind == NodeKind::Input ? u"input"_s : node.kind == NodeKind::Output ? u"output"_s : u"constant"_s;
}

QJsonValue textOrNull(const QString& text)
{
    return text.isEmpty() ? QJsonValue() : QJsonValue(text);
}

QJsonArray differencesJson(const std::vector<Difference>& differences, bool hasKinds)
{
    QJsonArray array;
    for (const Difference& difference : differences) {
        QJsonObject object{{u"subject"_s, difference.subject},
                           {u"before"_s, textOrNull(difference.before)},
                           {u"after"_s, textOrNull(difference.after)}};
        if (hasKinds)
            object.insert(u"kind", differenceKindName(difference.kind));
        if (const auto& distance = difference.distance) {
            object.insert(u"elements", qint64{distance->elementCount});
            object.insert(u"differing_elements", qint64{distance->differingCount});
            object.insert(u"largest_difference", numberJson(distance->largest));
            object.insert(u"mean_difference", numberJson(distance->mean));
            if (distance->differingCount) {
                QJsonArray index;
                for (const qint64 position : distance->firstIndex)
                    index.append(position);
                object.insert(u"first_difference", QJsonObject{{u"index"_s, index},
                                                               {u"before"_s, distance->firstBefore},
                                                               {u"after"_s, distance->firstAfter}});
            }
        }
        array.append(object);
    }
    return array;
}

QJsonObject nodeJson(const Graph& graph, Index index)
{
    const Node& node = graph.nodes[index];
    return {{u"id"_s, node.id}, {u"op"_s, operatorOf(node)}, {u"function"_s, graph.functions[node.function].name}};
}

template <typename Item, typename ToJson>
QJsonArray arrayOf(const std::vector<Item>& items, const ToJson& toJson)
{
    QJsonArray array;
    for (const Item& item : items)
        array.append(toJson(item));
    return array;
}

QString distanceText(const TensorDistance& distance)
{
    const QLocale english(QLocale::English);
    const QString amount = std::isnan(distance.largest)
                               ? u"at least one is NaN on one side only"_s
                               : u"largest difference %1, mean %2"_s.arg(QString::number(distance.largest, 'g', 6),
                                                                         QString::number(distance.mean, 'g', 6));
    return u"%1 of %2 differ: %3"_s.arg(english.toString(qint64{distance.differingCount}),
                                        counted(distance.elementCount, u"element"_s), amount);
}

} // namespace

QJsonValue numberJson(double number)
{
    return std::isfinite(number) ? QJsonValue(number) : QJsonValue(numberText(number));
}

QJsonObject diffJson(const GraphDiff& diff, const Graph& before, const Graph& after)
{
    const auto nodePairs = [&](const std::vector<PairDiff>& pairs, bool hasKinds) {
        return arrayOf(pairs, [&](const PairDiff& pair) {
            QJsonObject object = nodeJson(after, pair.after);
            object.insert(u"before_id", before.nodes[pair.before].id);
            object.insert(u"differences", differencesJson(pair.differences, hasKinds));
            return object;
        });
    };
    const auto functionPairs = [&](const std::vector<PairDiff>& pairs, bool hasKinds) {
        return arrayOf(pairs, [&](const PairDiff& pair) {
            return QJsonObject{{u"name"_s, after.functions[pair.after].name},
                               {u"before_name"_s, before.functions[pair.before].name},
                               {u"differences"_s, differencesJson(pair.differences, hasKinds)}};
        });
    };
    const QJsonObject functions{
        {u"added"_s, arrayOf(diff.addedFunctions, [&](Index index) { return after.functions[index].name; })},
        {u"removed"_s, arrayOf(diff.removedFunctions, [&](Index index) { return before.functions[index].name; })},
        {u"changed"_s, functionPairs(diff.changedFunctions, true)},
        {u"renamed"_s, functionPairs(diff.renamedFunctions, false)}};
    return {{u"equal"_s, diff.isEmpty()},
            {u"added"_s, arrayOf(diff.added, [&](Index node) { return nodeJson(after, node); })},
            {u"removed"_s, arrayOf(diff.removed, [&](Index node) { return nodeJson(before, node); })},
            {u"changed"_s, nodePairs(diff.changed, true)},
            {u"renamed"_s, nodePairs(diff.renamed, false)},
            {u"functions"_s, functions},
            {u"model"_s, differencesJson(diff.modelDifferences, true)}};
}

QString diffSummary(const GraphDiff& diff)
{
    QStringList parts;
    const auto add = [&](std::size_t count, const QString& noun, const QString& verb) {
        if (count)
            parts << counted(static_cast<qint64>(count), noun) + u' ' + verb;
    };
    if (diff.isEmpty())
        parts << u"no structural differences"_s;
    add(diff.added.size(), u"node"_s, u"added"_s);
    add(diff.removed.size(), u"node"_s, u"removed"_s);
    add(diff.changed.size(), u"node"_s, u"changed"_s);
    add(diff.addedFunctions.size(), u"function"_s, u"added"_s);
    add(diff.removedFunctions.size(), u"function"_s, u"removed"_s);
    add(diff.changedFunctions.size(), u"function"_s, u"changed"_s);
    add(diff.modelDifferences.size(), u"model attribute"_s, u"changed"_s);
    add(diff.renamed.size(), u"node"_s, u"renamed"_s);
    add(diff.renamedFunctions.size(), u"function"_s, u"renamed"_s);
    return parts.join(u", "_s);
}

QString differingValue(const Difference& difference, bool isAfter)
{
    const std::optional<TensorDistance>& distance = difference.distance;
    const QString& plain = isAfter ? difference.after : difference.before;
    if (!distance || !distance->differingCount)
        return plain;
    QStringList index;
    for (const qint64 position : distance->firstIndex)
        index << QString::number(position);
    QString text = isAfter ? distance->firstAfter : distance->firstBefore;
    if (distance->elementCount > 1)
        text.prepend(u"[%1] = "_s.arg(index.join(u',')));
    // A tensor's text starts with its type, which matters only if it differs too.
    const auto typeIn = [](const QString& tensor) { return tensor.section(u' ', 0, 0); };
    return typeIn(difference.before) == typeIn(difference.after) ? text : typeIn(plain) + u": "_s + text;
}

DiffChangeList::DiffChangeList(std::shared_ptr<const GraphDiff> diff, std::shared_ptr<const Graph> before,
                               std::shared_ptr<const Graph> after)
    : m_diff(std::move(diff))
    , m_before(std::move(before))
    , m_after(std::move(after))
{
    const auto unmatched = [](Owner owner, const std::vector<Index>& items, bool isAdded) {
        std::vector<Row> rows;
        rows.reserve(items.size());
        for (const Index item : items)
            rows.push_back({owner, isAdded ? kNone : item, isAdded ? item : kNone});
        return rows;
    };
    const auto differing = [](Owner owner, const std::vector<PairDiff>& pairs) {
        std::vector<Row> rows;
        for (const PairDiff& pair : pairs) {
            for (const Difference& difference : pair.differences)
                rows.push_back({owner, pair.before, pair.after, &difference});
        }
        return rows;
    };
    std::vector<Row> model;
    for (const Difference& difference : m_diff->modelDifferences)
        model.push_back({.owner = Owner::Model, .difference = &difference});

    addGroup(u"Added"_s, u"Nodes that only the second graph has."_s, ChangeKind::Filled,
             unmatched(Owner::Node, m_diff->added, true));
    addGroup(u"Added"_s, u"Functions that only the second graph has."_s, ChangeKind::Filled,
             unmatched(Owner::Function, m_diff->addedFunctions, true));
    addGroup(u"Removed"_s, u"Nodes that only the first graph has."_s, ChangeKind::Dropped,
             unmatched(Owner::Node, m_diff->removed, false));
    addGroup(u"Removed"_s, u"Functions that only the first graph has."_s, ChangeKind::Dropped,
             unmatched(Owner::Function, m_diff->removedFunctions, false));
    addChangedNodes();
    addGroup(u"Changed"_s, u"A function's attribute or signature differs."_s, ChangeKind::Rewritten,
             differing(Owner::Function, m_diff->changedFunctions));
    addGroup(u"Changed"_s, u"An attribute of the model differs."_s, ChangeKind::Rewritten, std::move(model));
    addGroup(u"Renamed"_s, u"A node has other names, which is no structural difference."_s, ChangeKind::Renamed,
             differing(Owner::Node, m_diff->renamed));
    addGroup(u"Renamed"_s, u"A function has another name, which is no structural difference."_s, ChangeKind::Renamed,
             differing(Owner::Function, m_diff->renamedFunctions));
}

void DiffChangeList::addGroup(const QString& step, const QString& reason, ChangeKind kind, std::vector<Row> rows)
{
    if (rows.empty())
        return;
    m_groups.push_back({step, reason, kind, static_cast<Index>(rows.size())});
    m_starts.push_back(m_starts.back() + m_groups.back().count);
    m_rows.push_back(std::move(rows));
}

void DiffChangeList::addChangedNodes()
{
    // By DifferenceKind, and then the types that are a consequence.
    static constexpr std::array kReasons{"Another operator stands in a node's place."_L1,
                                         "An attribute differs."_L1,
                                         "A type differs."_L1,
                                         "An operand comes from elsewhere."_L1,
                                         "A weight differs."_L1,
                                         "A kernel's code differs."_L1,
                                         kTypeFollows};
    std::array<std::vector<Row>, kReasons.size()> rows;
    for (const PairDiff& pair : m_diff->changed) {
        for (const Difference& difference : pair.differences) {
            const bool follows = difference.kind == DifferenceKind::Type && followsOperand(pair);
            (follows ? rows.back() : rows.at(static_cast<std::size_t>(difference.kind)))
                .push_back({Owner::Node, pair.before, pair.after, &difference});
        }
    }
    for (std::size_t group = 0; group < rows.size(); ++group)
        addGroup(u"Changed"_s, kReasons[group], ChangeKind::Rewritten, std::move(rows[group]));
}

bool DiffChangeList::followsOperand(const PairDiff& pair) const
{
    const auto typeText = [](const Graph& graph, const Operand& operand) {
        return operand.value == kNone ? QString() : graph.typeText(&graph.values[operand.value]);
    };
    return !std::ranges::equal(m_before->operandsOf(m_before->nodes[pair.before]),
                               m_after->operandsOf(m_after->nodes[pair.after]),
                               [&](const Operand& one, const Operand& other) {
                                   return typeText(*m_before, one) == typeText(*m_after, other);
                               });
}

bool DiffChangeList::isIncidental(Index group) const
{
    return m_groups[group].kind == ChangeKind::Renamed || m_groups[group].reason == kTypeFollows;
}

DiffEntry DiffChangeList::entry(Index row) const
{
    DiffEntry entry{.group = static_cast<Index>(std::ranges::upper_bound(m_starts, row) - m_starts.begin() - 1)};
    const Row& found = m_rows[entry.group][row - m_starts[entry.group]];
    const auto describe = [&](const Graph& graph, Index index, QString& text, Index& node, Index& function) {
        if (index == kNone)
            return;
        if (found.owner == Owner::Function) {
            function = index;
            entry.owner = u"function "_s + graph.functions[index].name;
            text = counted(std::ssize(graph.nodesOf[index]), u"node"_s);
            return;
        }
        const Node& owner = graph.nodes[index];
        node = index;
        function = owner.function;
        entry.owner = owner.id;
        text = (operatorOf(owner) + u' ' + graph.typeText(graph.mainValue(owner))).trimmed();
    };
    describe(*m_before, found.before, entry.before, entry.nodeBefore, entry.functionBefore);
    describe(*m_after, found.after, entry.after, entry.nodeAfter, entry.functionAfter);
    if (const Difference* difference = found.difference) {
        entry.subject = difference->subject;
        entry.before = differingValue(*difference, false);
        entry.after = differingValue(*difference, true);
        if (difference->distance)
            entry.elements = distanceText(*difference->distance);
    }
    return entry;
}

Change DiffChangeList::change(Index group, Index position) const
{
    const DiffEntry row = entry(m_starts[group] + position);
    const auto recordOf = [](const Graph& graph, Index node, Index function) {
        return node != kNone ? graph.nodes[node].record : function != kNone ? graph.functions[function].record : kNone;
    };
    Change change;
    change.subject = row.owner + (row.owner.isEmpty() || row.subject.isEmpty() ? QString() : u": "_s) + row.subject;
    change.before = row.before;
    change.after = row.elements.isEmpty() ? row.after : u"%1 (%2)"_s.arg(row.after, row.elements);
    change.sourceRecord = recordOf(*m_before, row.nodeBefore, row.functionBefore);
    change.resultRecord = recordOf(*m_after, row.nodeAfter, row.functionAfter);
    return change;
}

DiffChangeList::Nodes DiffChangeList::nodesOf(Index group, Index position) const
{
    const Row& row = m_rows[group][position];
    return row.owner == Owner::Node ? Nodes{row.before, row.after} : Nodes();
}

} // namespace irscope

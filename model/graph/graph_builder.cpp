#include "model/graph/graph_builder.h"

#include "model/core/parallel.h"
#include "model/core/text.h"

#include <QSet>
#include <QStringList>

#include <algorithm>
#include <bit>
#include <utility>

namespace irscope {
namespace {

constexpr qsizetype kLongestId = 64;
constexpr qsizetype kLongestIdStem = 32;
/// Tuples that share their fields would otherwise double in length at each level.
constexpr qsizetype kLongestTupleText = 400;

template <typename T, typename Items>
Range append(std::vector<T>& all, Items&& items)
{
    const Range range{static_cast<Index>(all.size()), static_cast<Index>(items.size())};
    std::ranges::move(items, std::back_inserter(all));
    return range;
}

/// Ids are typed on command lines, in lists with commas.
bool fitsInId(QChar character)
{
    return character.isLetterOrNumber() || character == u'_' || QStringView(u".-/:").contains(character);
}

/// "conv2d" for "nn.conv2d".
QString idStem(const Node& node)
{
    QString stem =
        node.kind == NodeKind::Constant && node.name.isEmpty() && !node.op.isEmpty() ? node.op : node.title();
    if (node.kind == NodeKind::Operator && node.label.isEmpty())
        stem = stem.mid(stem.lastIndexOf(u'.') + 1);
    stem.replace(u" + "_s, u"+"_s);
    if (const qsizetype lastPart = stem.lastIndexOf(u'+', kLongestIdStem); stem.size() > kLongestIdStem)
        stem.truncate(lastPart > 0 ? lastPart : kLongestIdStem);
    std::replace_if(stem.begin(), stem.end(), std::not_fn(fitsInId), u' ');
    stem = stem.simplified().replace(u' ', u'_');
    if (!stem.isEmpty())
        return stem;
    return node.kind == NodeKind::Constant ? u"const"_s : node.kind == NodeKind::Output ? u"output"_s : u"value"_s;
}

/// The nodes whose name can be their id, since it fits and no other node has it. With 140,000 names, this takes a
/// fraction of a QHash's time.
class NameBearers {
public:
    explicit NameBearers(const std::vector<Node>& nodes)
        : m_nodes(nodes)
        , m_slots(std::bit_ceil(2 * nodes.size() + 1), kNone)
        , m_hashes(nodes.size())
        , m_isSole(nodes.size())
    {
        for (Index node = 0; node < nodes.size(); ++node) {
            const QStringView name = nodes[node].name;
            m_isSole[node] = !name.isEmpty() && name.size() <= kLongestId
                             && std::ranges::all_of(name, [](QChar character) { return fitsInId(character); });
            m_hashes[node] = hashOf(name);
        }
        // A loop this short has several slots on their way from memory at once.
        for (Index node = 0; node < nodes.size(); ++node) {
            if (!m_isSole[node])
                continue;
            if (Index& first = m_slots[slotOf(nodes[node].name, m_hashes[node])]; first == kNone)
                first = node;
            else
                m_isSole[first] = m_isSole[node] = false;
        }
    }

    bool isSole(Index node) const { return m_isSole[node]; }
    bool hasSole(const QString& name) const
    {
        const Index first = m_slots[slotOf(name, hashOf(name))];
        return first != kNone && m_isSole[first];
    }

private:
    static Index hashOf(QStringView name) { return static_cast<Index>(qHash(name, QHashSeed::globalSeed())); }

    /// That of the first node with the name, or an empty one.
    std::size_t slotOf(const QString& name, Index hash) const
    {
        const std::size_t mask = m_slots.size() - 1;
        std::size_t slot = hash & mask;
        while (m_slots[slot] != kNone && (m_hashes[m_slots[slot]] != hash || m_nodes[m_slots[slot]].name != name))
            slot = (slot + 1) & mask;
        return slot;
    }

    const std::vector<Node>& m_nodes;
    std::vector<Index> m_slots;
    std::vector<Index> m_hashes;
    std::vector<bool> m_isSole;
};

/// Makes names by numbering stems. No two are alike, since each ends in its number.
class NameMaker {
public:
    explicit NameMaker(std::function<bool(const QString&)> isTaken)
        : m_isTaken(std::move(isTaken))
    {
    }

    QString numbered(const QString& stem)
    {
        int& next = m_nextNumber[stem];
        QString name;
        do
            name = stem + u'_' + QString::number(next++);
        while (m_isTaken(name));
        return name;
    }

private:
    std::function<bool(const QString&)> m_isTaken;
    QHash<QString, int> m_nextNumber;
};

} // namespace

Index GraphBuilder::addFunction(Function function)
{
    m_graph.functions.push_back(std::move(function));
    return static_cast<Index>(m_graph.functions.size() - 1);
}

Index GraphBuilder::addNode(Node node, Index resultCount)
{
    const auto index = static_cast<Index>(m_graph.nodes.size());
    node.results = {static_cast<Index>(m_graph.values.size()), resultCount};
    m_graph.values.insert(m_graph.values.end(), resultCount, Value{.producer = index});
    m_graph.nodes.push_back(std::move(node));
    return index;
}

Index GraphBuilder::addType(ValueType type)
{
    QString key = QString::number(static_cast<int>(type.kind));
    if (type.kind == ValueType::Kind::Tuple) {
        QString fields;
        for (const Index field : type.fields) {
            key += u',' + QString::number(field);
            if (fields.size() <= kLongestTupleText)
                fields += u", "_s + (field == kNone ? u"?"_s : m_graph.types[field].text());
        }
        type.description = u'(' + elided(fields.mid(2), kLongestTupleText) + u')';
    } else {
        key += type.text();
    }
    if (const auto known = m_typeByKey.constFind(key); known != m_typeByKey.cend())
        return *known;
    m_graph.types.push_back(std::move(type));
    return *m_typeByKey.insert(key, static_cast<Index>(m_graph.types.size() - 1));
}

Range GraphBuilder::addAttributes(std::vector<Attribute> attributes)
{
    return append(m_graph.attributes, attributes);
}

Index GraphBuilder::addOutput(Index function, Index value, const QString& name, Index record)
{
    const Index node = addNode({.kind = NodeKind::Output, .function = function, .record = record, .name = name}, 0);
    const Operand result{value};
    setOperands(node, {&result, 1});
    return node;
}

void GraphBuilder::setOperands(Index node, std::span<const Operand> operands)
{
    m_graph.nodes[node].operands = append(m_graph.operands, operands);
}

void GraphBuilder::setBodies(Index node, std::span<const Index> functions)
{
    m_graph.nodes[node].bodies = append(m_graph.bodies, functions);
}

Graph GraphBuilder::finish(Progress& progress) &&
{
    chooseEntry();
    doBoth(
        m_graph.nodes.size(), [&] { assignIds(progress); },
        [&] {
            indexNodes();
            assignOwners();
            indexCaptures(progress);
        });
    return std::move(m_graph);
}

void GraphBuilder::indexNodes()
{
    const std::vector<Node>& nodes = m_graph.nodes;
    m_graph.nodesOf = IndexLists(m_graph.functions.size(), [&](auto add) {
        for (Index node = 0; node < nodes.size(); ++node)
            add(nodes[node].function, node);
    });
    m_graph.usersOf = IndexLists(m_graph.values.size(), [&](auto add) {
        for (Index node = 0; node < nodes.size(); ++node) {
            for (const Operand& operand : m_graph.operandsOf(nodes[node])) {
                if (operand.value != kNone)
                    add(operand.value, node);
            }
        }
    });
}

void GraphBuilder::chooseEntry()
{
    if (m_graph.entry == kNone)
        m_graph.entry = m_graph.findFunction(u"main"_s);
    if (m_graph.entry == kNone && !m_graph.functions.empty())
        m_graph.entry = 0;
}

void GraphBuilder::assignIds(Progress& progress)
{
    const NameBearers bearers(m_graph.nodes);
    NameMaker ids([&](const QString& name) { return bearers.hasSole(name); });
    for (Index index = 0; index < m_graph.nodes.size(); ++index) {
        progress.poll();
        Node& node = m_graph.nodes[index];
        if (bearers.isSole(index))
            node.id = node.name;
        else if (node.id.isEmpty())
            node.id = ids.numbered(idStem(node));
    }

    QSet<QString> taken;
    std::vector<Function*> repeated;
    for (Function& function : m_graph.functions) {
        if (function.name.isEmpty() || taken.contains(function.name))
            repeated.push_back(&function);
        taken.insert(function.name);
    }
    NameMaker functionNames([&](const QString& name) { return taken.contains(name); });
    for (Function* function : repeated)
        function->name = functionNames.numbered(function->name.isEmpty() ? u"function"_s : function->name);
}

void GraphBuilder::assignOwners()
{
    for (Index node = 0; node < m_graph.nodes.size(); ++node) {
        for (const Index body : m_graph.bodiesOf(m_graph.nodes[node])) {
            Function& function = m_graph.functions[body];
            const bool isNested = function.kind == FunctionKind::Group || function.kind == FunctionKind::Region;
            if (isNested && function.owner == kNone && m_graph.nodes[node].function != body)
                function.owner = node;
        }
    }
}

void GraphBuilder::indexCaptures(Progress& progress)
{
    const std::size_t count = m_graph.functions.size();
    const IndexLists nested(count + 1, [&](auto add) {
        for (Index function = 0; function < count; ++function) {
            const Index owner = m_graph.functions[function].owner;
            add(owner == kNone ? static_cast<Index>(count) : m_graph.nodes[owner].function, function);
        }
    });
    // Listing a value for every function between its own and its user's would be quadratic in an else-if ladder.
    std::vector<std::pair<Index, Index>> captures;
    std::vector<Index> path; // the functions around the current one, the outermost first
    std::vector<Index> depthOf(count, kNone);
    std::vector<std::pair<Index, Index>> pending; // a function, and its depth
    // Only a function in a cycle of owners is left for its first entry, which is taken last.
    for (Index function = 0; function < count; ++function)
        pending.emplace_back(function, 0);
    for (const Index root : nested[static_cast<Index>(count)])
        pending.emplace_back(root, 0);
    while (!pending.empty()) {
        progress.poll();
        const auto [function, depth] = pending.back();
        pending.pop_back();
        if (depthOf[function] != kNone)
            continue;
        path.resize(depth);
        path.push_back(function);
        depthOf[function] = depth;
        for (const Index node : m_graph.nodesOf[function]) {
            for (const Operand& operand : m_graph.operandsOf(m_graph.nodes[node])) {
                const Index home =
                    operand.value == kNone ? function : m_graph.nodes[m_graph.values[operand.value].producer].function;
                if (home == function)
                    continue;
                captures.emplace_back(function, operand.value);
                const bool isAround = depthOf[home] < depth && path[depthOf[home]] == home;
                captures.emplace_back(path[isAround ? depthOf[home] + 1 : 0], operand.value);
            }
        }
        for (const Index inner : nested[function])
            pending.emplace_back(inner, depth + 1);
    }
    std::ranges::sort(captures);
    captures.erase(std::unique(captures.begin(), captures.end()), captures.end());
    m_graph.capturesOf = IndexLists(m_graph.functions.size(), [&](auto add) {
        for (const auto& [function, value] : captures)
            add(function, value);
    });
}

} // namespace irscope

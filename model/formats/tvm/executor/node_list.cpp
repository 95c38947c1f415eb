#include "model/formats/tvm/executor/node_list.h"

#include "model/core/parallel.h"

#include <QHash>

#include <algorithm>

namespace irscope {
namespace {

constexpr qsizetype kLongestEntry = 200;

QString referenceName(Index user, std::size_t position)
{
    return (user == kNone ? u"head %1"_s : u"input %1"_s).arg(position);
}

/// The nodes that have one name, while a debug dump is read from first node to last.
struct Namesakes {
    std::vector<Index> unused;
    Index latest = kNone;

    Index take()
    {
        if (unused.empty())
            return latest;
        const Index node = unused.back();
        unused.pop_back();
        return node;
    }
};

std::optional<std::vector<std::int64_t>> wholeNumbersIn(JsonView list)
{
    const auto items = list.items();
    std::vector<std::int64_t> numbers;
    numbers.reserve(items.size());
    for (const JsonView item : items) {
        const auto number = item.wholeNumber();
        if (!number)
            return std::nullopt;
        numbers.push_back(*number);
    }
    return list.isArray() ? std::optional(std::move(numbers)) : std::nullopt;
}

} // namespace

QString jsonText(const QJsonValue& value)
{
    return printable(elided(QString::fromUtf8(compactJson(value)), kLongestEntry));
}

std::optional<std::vector<std::int64_t>> wholeNumbers(const QJsonValue& value)
{
    std::vector<std::int64_t> numbers;
    for (const QJsonValue item : value.toArray()) {
        numbers.push_back(item.toInteger(0));
        if (numbers.back() != item.toInteger(1))
            return std::nullopt;
    }
    return value.isArray() ? std::optional(std::move(numbers)) : std::nullopt;
}

std::optional<std::vector<std::int64_t>> extentsIn(const QJsonValue& value)
{
    if (auto numbers = wholeNumbers(value); numbers || !value.isArray())
        return numbers;
    QJsonArray items;
    for (const QJsonValue item : value.toArray()) {
        const auto number = parseNumber<double>(item.toString().toStdString());
        items.append(number ? QJsonValue(*number) : item);
    }
    return wholeNumbers(items);
}

QJsonArray numbersJson(const std::vector<std::int64_t>& numbers)
{
    QJsonArray list;
    for (const qint64 number : numbers)
        list.append(number);
    return list;
}

JsonView NodeList::Parts::setting(std::string_view key) const
{
    JsonView value;
    for (const JsonView object : settings) {
        if (const JsonView own = object[key]; !own.isUndefined())
            value = own;
    }
    return value;
}

NodeList::NodeList(std::shared_ptr<const Source> source, Progress& progress)
    : m_source(std::move(source))
    , m_root(m_source->jsonTree().root())
    , m_nodes(m_root["nodes"].items())
    , m_inputsOf(m_nodes.size())
{
    if (!m_root["nodes"].isArray())
        throw Failure(u"nodes"_s, u"is missing or no list"_s);
    progress.beginStage(u"Reading nodes"_s);
    const JsonView rowPointers = m_root["node_row_ptr"];
    std::vector<std::int64_t> rowStarts;
    doBoth(
        size(), [&] { readNodes(progress); },
        [&] { rowStarts = wholeNumbersIn(rowPointers).value_or(std::vector<std::int64_t>()); });
    const JsonView heads = m_root["heads"];
    if (!heads.isArray())
        m_problems.push_back(problemAt(kNone, u"is missing or no list, so the graph has no outputs"_s));
    for (const JsonView head : heads.items())
        m_heads.push_back(readReference(head, kNone, std::ssize(m_heads)));
    if (rowPointers.isUndefined() || !takeRowPointers(rowStarts))
        deriveOutputCounts();
    if (m_hasNamedInputs)
        guessNamedInputs(progress);
    for (Index node = 0; node < size(); ++node)
        dropMissingOutputs(std::span(m_inputs).subspan(m_inputsOf[node].first, m_inputsOf[node].count), node);
    dropMissingOutputs(m_heads, kNone);
    checkOrder(progress);
}

NodeList::Parts NodeList::partsOf(Index node) const
{
    static constexpr std::array<std::string_view, 6> kKeys{"op", "name", "inputs", "attrs", "attr", "param"};
    const auto [op, name, inputs, attrs, attr, param] = m_nodes[node].pick(kKeys);
    return {op, name, inputs, {attrs, attr, param}};
}

QJsonObject NodeList::rootWithoutNodes() const
{
    QJsonObject root;
    for (const JsonView::Member& member : m_root.members()) {
        if (member.key != "nodes")
            root.insert(member.name(), member.value.toValue());
    }
    return root;
}

QJsonObject NodeList::settingsOf(const QJsonObject& node)
{
    QJsonObject settings = node["attrs"_L1].toObject();
    for (const auto key : {"attr"_L1, "param"_L1}) {
        const QJsonValue older = node[key];
        if (!older.isObject())
            continue;
        for (const QString& name : older.toObject().keys())
            settings.insert(name, older[name]);
    }
    return settings;
}

Diagnostic NodeList::problemAt(Index node, const QString& message, Severity severity) const
{
    if (node == kNone)
        return {severity, u"heads"_s, message};
    const QString name = printable(elided(m_nodes[node]["name"].toString(), kLongestEntry));
    return {severity, u"node %1"_s.arg(node) + (name.isEmpty() ? name : u" ("_s + name + u')'), message, node};
}

void NodeList::readNodes(Progress& progress)
{
    m_inputs.reserve(2 * m_nodes.size());
    m_inputViews.reserve(m_inputs.capacity());
    for (Index position = 0; position < size(); ++position) {
        progress.report(position, size());
        const auto report = [&](const QString& message) { m_problems.push_back(problemAt(position, message)); };
        const Parts parts = partsOf(position);
        if (!parts.op.isString() || !parts.name.isString())
            report(u"a node must be an object with the strings \"op\" and \"name\""_s);
        if (!parts.settings[0].isUndefined() && !parts.settings[0].isObject())
            report(u"\"attrs\" is no object"_s);
        if (!parts.inputs.isUndefined() && !parts.inputs.isArray())
            report(u"\"inputs\" is no list"_s);

        const auto inputs = parts.inputs.items();
        m_inputsOf[position] = {static_cast<Index>(m_inputs.size()), static_cast<Index>(inputs.size())};
        m_inputViews.insert(m_inputViews.end(), inputs.begin(), inputs.end());
        for (qsizetype input = 0; input < inputs.size(); ++input) {
            const bool isName = inputs[input].isString();
            m_hasNamedInputs |= isName;
            m_inputs.push_back(isName ? OutputRef() : readReference(inputs[input], position, input));
        }
    }
}

OutputRef NodeList::readReference(JsonView value, Index user, qsizetype position)
{
    const qint64 target = value.at(0).wholeNumber().value_or(-1);
    const qint64 output = value.at(1).wholeNumber().value_or(-1);
    if (target >= 0 && target < size() && output >= 0 && output <= std::numeric_limits<int>::max())
        return {static_cast<Index>(target), static_cast<Index>(output)};
    const QString cause = target >= size()
                              ? u"refers to node %1, but the file has %2"_s.arg(target).arg(counted(size(), u"node"_s))
                              : u"is %1, not a reference such as [0, 0, 0]"_s.arg(jsonText(value.toValue()));
    m_problems.push_back(problemAt(user, referenceName(user, position) + u' ' + cause));
    return {};
}

/// Far above any real graph, yet in proportion to the file, since each entry takes memory.
std::size_t NodeList::entryLimit() const
{
    return std::min<std::size_t>(kNone / 2, (1 << 20) + 16 * (size() + m_inputs.size()));
}

bool NodeList::takeRowPointers(const std::vector<std::int64_t>& numbers)
{
    QString cause;
    if (numbers.size() != size() + 1)
        cause = u"must list %1, one more than there are nodes"_s.arg(counted(size() + 1, u"whole number"_s));
    else if (numbers.front() != 0 || !std::ranges::is_sorted(numbers))
        cause = u"must start at 0 and never fall"_s;
    else if (static_cast<std::size_t>(numbers.back()) > entryLimit())
        cause = u"counts %1, which cannot be right"_s.arg(counted(numbers.back(), u"output"_s));
    else
        m_firstEntries.assign(numbers.begin(), numbers.end());
    if (!cause.isEmpty())
        m_problems.push_back({Severity::Error, u"node_row_ptr"_s, cause});
    return cause.isEmpty();
}

void NodeList::deriveOutputCounts()
{
    std::vector<Index> used(size(), 1);
    for (const auto* references : {&m_inputs, &m_heads}) {
        for (const OutputRef ref : *references) {
            if (ref.node != kNone)
                used[ref.node] = std::max(used[ref.node], ref.output + 1);
        }
    }
    m_firstEntries = {0};
    for (Index position = 0; position < size(); ++position) {
        const Index stated = partsOf(position).setting("num_outputs").toString().toUInt();
        const std::size_t count = stated ? stated : used[position];
        m_firstEntries.push_back(m_firstEntries.back() + (m_firstEntries.back() + count > entryLimit() ? 1 : count));
    }
}

void NodeList::guessNamedInputs(Progress& progress)
{
    QHash<QString, Namesakes> byName;
    for (Index user = 0; user < size(); ++user) {
        progress.report(user, size());
        const Parts parts = partsOf(user);
        const QJsonArray names = parts.inputs.toValue().toArray();
        OutputRef* inputs = m_inputs.data() + m_inputsOf[user].first;
        qsizetype runStart = names.size();
        for (qsizetype input = names.size() - 1; input >= 0; --input) {
            if (!names[input].isString())
                continue;
            const Index producer = byName[names[input].toString()].take();
            inputs[input].node = producer;
            if (producer == kNone) {
                const QString cause = u"%1 names %2, but no earlier node is called so"_s;
                m_problems.push_back(problemAt(user, cause.arg(referenceName(user, input), jsonText(names[input]))));
                continue;
            }
            // A kernel that takes a tuple lists all its fields, in order.
            for (runStart = std::min(runStart, input); runStart > 0 && names[runStart - 1] == names[input];)
                --runStart;
            if (outputCount(producer) > 1 && input - runStart + 1 >= outputCount(producer)) {
                for (Index output = outputCount(producer); output > 0; --output)
                    inputs[input--] = {producer, output - 1};
                ++input;
            }
        }
        Namesakes& namesakes = byName[parts.name.toString()];
        namesakes.unused.push_back(user);
        namesakes.latest = user;
    }
}

void NodeList::dropMissingOutputs(std::span<OutputRef> references, Index user)
{
    for (std::size_t position = 0; position < references.size(); ++position) {
        const OutputRef ref = references[position];
        if (ref.node == kNone || ref.output < outputCount(ref.node))
            continue;
        m_problems.push_back(
            problemAt(user, u"%1 refers to output %2 of node %3, which has %4"_s.arg(referenceName(user, position))
                                .arg(ref.output)
                                .arg(ref.node)
                                .arg(counted(outputCount(ref.node), u"output"_s))));
        references[position] = {};
    }
}

void NodeList::checkOrder(Progress& progress)
{
    // Depth first, so that a reference to a node on the path is known to close a cycle.
    enum class Mark : std::uint8_t { New, OnPath, Done };
    std::vector<Mark> marks(size(), Mark::New);
    std::vector<std::pair<Index, Index>> path;
    const auto enter = [&](Index node) {
        if (marks[node] == Mark::New) {
            marks[node] = Mark::OnPath;
            path.emplace_back(node, 0);
        }
    };
    for (Index start = 0; start < size(); ++start) {
        // Every earlier node is done.
        if (std::ranges::all_of(inputsOf(start), [&](OutputRef input) { return input.node < start; })) {
            marks[start] = Mark::Done;
            continue;
        }
        for (enter(start); !path.empty();) {
            progress.poll();
            const auto [user, input] = path.back();
            if (input == inputsOf(user).size()) {
                marks[user] = Mark::Done;
                path.pop_back();
                continue;
            }
            ++path.back().second;
            const Index producer = inputsOf(user)[input].node;
            if (producer == kNone)
                continue;
            if (marks[producer] == Mark::OnPath || producer > user) {
                const QString cause = marks[producer] == Mark::OnPath ? u"closes a cycle"_s : u"runs later"_s;
                m_problems.push_back(
                    problemAt(user, u"input %1 refers to node %2, which %3"_s.arg(input).arg(producer).arg(cause)));
            }
            enter(producer);
        }
    }
}

void NodeList::checkArgumentNodes(const QStringList& argumentOps, std::vector<Diagnostic>& problems) const
{
    const QString key = u"arg_nodes"_s;
    const auto listed = wholeNumbersIn(m_root["arg_nodes"]);
    if (!listed) {
        problems.push_back({Severity::Error, key, u"is missing or no list of whole numbers"_s});
        return;
    }
    std::vector<bool> isListed(size());
    for (const std::int64_t position : *listed) {
        if (position >= 0 && position < size())
            isListed[position] = true;
        else
            problems.push_back({Severity::Error, key, u"lists node %1, which does not exist"_s.arg(position)});
    }
    std::vector<std::string> ops;
    for (const QString& op : argumentOps)
        ops.push_back(op.toStdString());
    for (Index position = 0; position < size(); ++position) {
        const bool isArgument = std::ranges::count(ops, m_nodes[position]["op"].utf8()) > 0;
        if (isListed[position] && !isArgument)
            problems.push_back(problemAt(position, u"arg_nodes lists it, but it is no input"_s));
        else if (isArgument && !isListed[position])
            problems.push_back(problemAt(position, u"it is an input that arg_nodes does not list"_s));
    }
}

} // namespace irscope

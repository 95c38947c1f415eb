#include "model/formats/tvm/executor/node_list_document.h"

#include "model/core/text.h"

namespace irscope {
namespace {

const QStringList kWiringKeys{u"nodes"_s, u"heads"_s, u"arg_nodes"_s, u"node_row_ptr"_s};
constexpr int kDeepestList = 4;

/// A node's entries are its members, with its inputs and the members of its objects spread out.
class NodeRecords : public Records {
public:
    explicit NodeRecords(std::shared_ptr<const NodeList> nodes)
        : m_nodes(std::move(nodes))
    {
    }

    Index count() const override { return m_nodes->size(); }
    QString typeName(Index record) const override { return memberText(record, "op"_L1); }
    QString summary(Index record) const override { return memberText(record, "name"_L1); }

    Index entryCount(Index record) const override
    {
        const QJsonObject node = m_nodes->node(record);
        Index total = 0;
        for (auto member = node.begin(); member != node.end(); ++member)
            total += partCount(member.key(), member.value());
        return total;
    }

    RecordEntry entry(Index record, Index position) const override
    {
        const QJsonObject node = m_nodes->node(record);
        for (auto member = node.begin(); member != node.end(); ++member) {
            const Index parts = partCount(member.key(), member.value());
            if (position < parts)
                return part(record, member.key(), member.value(), position);
            position -= parts;
        }
        return {};
    }

    void appendTargets(Index record, std::vector<Index>& targets) const override
    {
        for (const OutputRef input : m_nodes->inputsOf(record)) {
            if (input.node != kNone)
                targets.push_back(input.node);
        }
    }

private:
    QString memberText(Index record, QLatin1StringView key) const
    {
        return printable(m_nodes->node(record).value(key).toString());
    }

    static Index partCount(const QString& key, const QJsonValue& value)
    {
        const qsizetype parts =
            key == "inputs"_L1 && value.isArray() ? value.toArray().size() : value.toObject().size();
        return std::max<Index>(1, parts);
    }

    RecordEntry part(Index record, const QString& key, const QJsonValue& value, Index position) const
    {
        if (key == "inputs"_L1 && !value.toArray().isEmpty())
            return {u"inputs[%1]"_s.arg(position), jsonText(value[position]), m_nodes->inputsOf(record)[position].node};
        const QJsonObject members = value.toObject();
        if (members.isEmpty())
            return {printable(key), jsonText(value)};
        const auto member = members.begin() + position;
        return {printable(key + u'.' + member.key()), jsonText(member.value())};
    }

    std::shared_ptr<const NodeList> m_nodes;
};

std::optional<AttributeValue> literalValue(QStringView text)
{
    if (text == "True"_L1 || text == "False"_L1)
        return AttributeValue{text == "True"_L1};
    if (text.isEmpty() || !(text[0].isDigit() || text[0] == u'-'))
        return std::nullopt;
    // No program writes a number as "007".
    if (text.size() > 1 && text[0] == u'0' && text[1].isDigit())
        return std::nullopt;
    bool isNumber = false;
    if (const std::int64_t whole = text.chopped(text.endsWith(u'L')).toLongLong(&isNumber); isNumber)
        return AttributeValue{whole};
    // Without a point or a signed exponent it is more likely a name, or a whole number that a double would round.
    const bool looksReal = text.contains(u'.') || text.contains("e-"_L1) || text.contains("e+"_L1);
    const double real = text.toDouble(&isNumber);
    return isNumber && looksReal ? std::optional(AttributeValue{real}) : std::nullopt;
}

AttributeValue textValue(const QString& text)
{
    const bool isList =
        (text.startsWith(u'(') && text.endsWith(u')')) || (text.startsWith(u'[') && text.endsWith(u']'));
    if (!isList)
        return literalValue(text).value_or(AttributeValue{text});
    AttributeValue::List items;
    for (const QStringView item : QStringView(text).sliced(1, text.size() - 2).split(u',', Qt::SkipEmptyParts)) {
        auto value = literalValue(item.trimmed());
        if (!value)
            return {text};
        items.push_back(std::move(*value));
    }
    return {std::move(items)};
}

AttributeValue nestedValue(const QJsonValue& value, int depth)
{
    if (value.isString())
        return textValue(value.toString());
    if (value.isBool())
        return {value.toBool()};
    if (value.isDouble())
        return value.toInteger(0) == value.toInteger(1) ? AttributeValue{std::int64_t{value.toInteger()}}
                                                        : AttributeValue{value.toDouble()};
    if (value.isObject() || (value.isArray() && depth == kDeepestList))
        return {jsonText(value)};
    if (!value.isArray())
        return {};
    AttributeValue::List items;
    for (const QJsonValue item : value.toArray())
        items.push_back(nestedValue(item, depth + 1));
    return {std::move(items)};
}

} // namespace

AttributeValue settingValue(const QJsonValue& value)
{
    return nestedValue(value, 0);
}

bool holdsNodeList(const Source& source)
{
    if (!source.looksLikeJson() || !source.mentionsKey("nodes"))
        return false;
    const QJsonObject root = source.json().object();
    const QJsonValue first = root["nodes"_L1][0];
    return root.contains("heads"_L1) || root.contains("arg_nodes"_L1)
           || (first["op"_L1].isString() && first["inputs"_L1].isArray());
}

void refuseRelease(const SourceDocument& document, const QString& release)
{
    if (!release.isEmpty())
        throw Failure(u"a release can be checked only for TVM IR JSON, and this file's format is %1"_s.arg(
            document.formatName()));
}

NodeListDocument::NodeListDocument(std::shared_ptr<const Source> source, Progress& progress, const QJsonObject& root)
    : m_source(std::move(source))
    , m_nodes(std::make_shared<const NodeList>(root.isEmpty() ? m_source->json().object() : root, progress))
    , m_records(std::make_shared<const NodeRecords>(m_nodes))
{
}

void NodeListDocument::write(QIODevice& device, Progress& /*progress*/) const
{
    writeAll(device, m_source->text());
}

void NodeListDocument::addModelAttributes(GraphBuilder& builder) const
{
    std::vector<Attribute> attributes;
    const QJsonObject& root = m_nodes->root();
    for (const QString& key : root.keys()) {
        if (!kWiringKeys.contains(key) && key != "attrs"_L1)
            attributes.push_back({key, settingValue(root[key])});
    }
    // Each is [tag, value]. The lists among them belong to the outputs.
    const QJsonObject tagged = root["attrs"_L1].toObject();
    for (const QString& key : tagged.keys()) {
        if (!tagged[key][1].isArray())
            attributes.push_back({key, settingValue(tagged[key].isArray() ? tagged[key][1] : tagged[key])});
    }
    builder.graph().modelAttributes = builder.addAttributes(std::move(attributes));
}

std::vector<Operand> NodeListDocument::operandsOf(Index node) const
{
    std::vector<Operand> operands;
    for (const OutputRef input : m_nodes->inputsOf(node))
        operands.push_back({input.node == kNone ? kNone : m_nodes->entryOf(input)});
    return operands;
}

void NodeListDocument::addOutputs(GraphBuilder& builder) const
{
    for (const OutputRef head : m_nodes->heads())
        builder.addOutput(0, head.node == kNone ? kNone : m_nodes->entryOf(head));
}

void NodeListDocument::addSourceNotes(std::vector<Diagnostic>& notes) const
{
    if (m_nodes->hasNamedInputs())
        notes.push_back({Severity::Note,
                         {},
                         u"the file gives inputs by name only, so edges are guessed where a name repeats or a node "
                         "has several outputs"_s});
}

void NodeListDocument::noteMissingShapes(const Graph& graph, std::vector<Diagnostic>& notes) const
{
    const auto values = std::span(graph.values).first(m_nodes->entryCount());
    const auto lacksShape = [&](const Value& value) { return value.type == kNone || !graph.types[value.type].shape; };
    if (const auto first = std::ranges::find_if(values, lacksShape); first != values.end()) {
        const QString count = counted(std::ranges::count_if(values, lacksShape), u"output"_s);
        notes.push_back(m_nodes->problemAt(
            first->producer, u"its type is missing or cannot be read, which leaves %1 without a shape"_s.arg(count),
            Severity::Warning));
    }
}

std::vector<Diagnostic> NodeListDocument::checkWiring(const QStringList& argumentOps, const QStringList& knownKeys,
                                                      Severity ofUnknownKeys) const
{
    std::vector<Diagnostic> problems = m_nodes->problems();
    m_nodes->checkArgumentNodes(argumentOps, problems);
    for (const QString& key : m_nodes->root().keys()) {
        if (!kWiringKeys.contains(key) && !knownKeys.contains(key))
            problems.push_back({ofUnknownKeys, printable(key), u"this top-level key is not part of the format"_s});
    }
    return problems;
}

} // namespace irscope

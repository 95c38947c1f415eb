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
    QString typeName(Index record) const override { return memberText(record, "op"); }
    QString summary(Index record) const override { return memberText(record, "name"); }

    Index entryCount(Index record) const override
    {
        Index total = 0;
        for (const JsonView::Member& member : m_nodes->nodeView(record).members())
            total += partCount(record, member);
        return total;
    }

    RecordEntry entry(Index record, Index position) const override
    {
        for (const JsonView::Member& member : m_nodes->nodeView(record).members()) {
            const Index parts = partCount(record, member);
            if (position < parts)
                return part(record, member, position);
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
    QString memberText(Index record, std::string_view key) const
    {
        return printable(m_nodes->nodeView(record)[key].toString());
    }

    bool listsInputs(Index record, const JsonView::Member& member) const
    {
        return member.key == "inputs" && !m_nodes->inputsOf(record).empty();
    }

    Index partCount(Index record, const JsonView::Member& member) const
    {
        return listsInputs(record, member) ? m_nodes->inputsOf(record).size()
                                           : std::max<Index>(1, member.value.members().size());
    }

    RecordEntry part(Index record, const JsonView::Member& member, Index position) const
    {
        if (listsInputs(record, member))
            return {u"inputs[%1]"_s.arg(position), jsonText(m_nodes->inputView(record, position).toValue()),
                    m_nodes->inputsOf(record)[position].node};
        const auto inner = member.value.members();
        if (inner.isEmpty())
            return {printable(member.name()), jsonText(member.value.toValue())};
        return {printable(member.name() + u'.' + inner[position].name()), jsonText(inner[position].value.toValue())};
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
    const JsonView root = source.jsonTree().root();
    const JsonView first = root["nodes"].at(0);
    return !root["heads"].isUndefined() || !root["arg_nodes"].isUndefined()
           || (first["op"].isString() && first["inputs"].isArray());
}

void refuseRelease(const SourceDocument& document, const QString& release)
{
    if (!release.isEmpty())
        throw Failure(u"a release can be checked only for TVM IR JSON, and this file's format is %1"_s.arg(
            document.formatName()));
}

NodeListDocument::NodeListDocument(std::shared_ptr<const Source> source, Progress& progress)
    : m_source(std::move(source))
    , m_nodes(std::make_shared<const NodeList>(m_source, progress))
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
    for (const JsonView::Member& member : m_nodes->rootView().members()) {
        if (!kWiringKeys.contains(member.name()) && member.key != "attrs")
            attributes.push_back({member.name(), settingValue(member.value.toValue())});
    }
    // Each is [tag, value]. The lists among them belong to the outputs.
    for (const JsonView::Member& tagged : m_nodes->rootView()["attrs"].members()) {
        const JsonView value = tagged.value.isArray() ? tagged.value.at(1) : tagged.value;
        if (!value.isArray())
            attributes.push_back({tagged.name(), settingValue(value.toValue())});
    }
    builder.graph().modelAttributes = builder.addAttributes(std::move(attributes));
}

void NodeListDocument::appendOperands(Index node, std::vector<Operand>& operands) const
{
    for (const OutputRef input : m_nodes->inputsOf(node))
        operands.push_back({input.node == kNone ? kNone : m_nodes->entryOf(input)});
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
    for (const JsonView::Member& member : m_nodes->rootView().members()) {
        if (const QString key = member.name(); !kWiringKeys.contains(key) && !knownKeys.contains(key))
            problems.push_back({ofUnknownKeys, printable(key), u"this top-level key is not part of the format"_s});
    }
    return problems;
}

} // namespace irscope

#include "views/canvas/compact_text.h"

#include "model/analysis/block_text.h"
#include "model/analysis/inferred_types.h"
#include "model/analysis/name_path.h"
#include "model/registry/operator_registry.h"

#include <QMap>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

const QString kDefaultsColumn = u"defaults"_s;
constexpr qsizetype kLongestLayerName = 28;
constexpr qsizetype kLongestCompactRow = 42;
constexpr qsizetype kLongestCompactCaption = 44;
constexpr Index kMostOperandsSearchedForName = 8;

QString elidedInMiddle(const QString& text, qsizetype length)
{
    return printable(text.size() <= length ? text : text.first(length / 2) + u'…' + text.last((length - 1) / 2));
}

/// A list has the default if each of its items has it. Files spell numbers and truth in several ways.
bool hasUsualValue(const QString& text, const QString& usual)
{
    const auto numberIn = [](const QString& word) {
        bool isNumber = false;
        const double number = word.toDouble(&isNumber);
        return isNumber ? number : word.toLower() == u"true" ? 1.0 : word.toLower() == u"false" ? 0.0 : std::nan("");
    };
    const bool isList = text.size() >= 2 && (text.front() == u'[' || text.front() == u'(');
    const double expected = numberIn(usual);
    return std::ranges::all_of((isList ? text.sliced(1).chopped(1) : text).split(u','), [&](const QString& item) {
        // A float32 that was widened is off in its eighth digit.
        return item == usual || std::abs(numberIn(item) - expected) <= 1e-7 * std::abs(expected);
    });
}

} // namespace

CompactText::CompactText(const Snapshot& snapshot, const AbsorbedNodes& absorbed)
    : m_graph(snapshot.graph)
    , m_operators(*snapshot.operators)
    , m_absorbed(absorbed)
    , m_typeTexts(2 * m_graph.types.size())
{
}

QString CompactText::nameOf(const Node& node) const
{
    for (const Operand& operand :
         m_graph.operandsOf(node).first(std::min(node.operands.count, kMostOperandsSearchedForName))) {
        if (operand.value == kNone)
            continue;
        const Index producer = m_graph.values[operand.value].producer;
        const Index rearranged = m_absorbed.weightOf(producer);
        const Node& weight = m_graph.nodes[rearranged == kNone ? producer : rearranged];
        const NamePath path(weight.isWeight ? weight.name : QString());
        // Such a name as "const_12" says nothing about a layer.
        if (path.size() && !weight.name.back().isDigit())
            return elidedInMiddle(path.text(0, path.size()), kLongestLayerName);
    }
    const AttributeValue* span = findAttribute(m_graph.attributesOf(node), u"span");
    const QString name = node.name.isEmpty() && span ? span->text() : node.name;
    const bool addsNothing = name.startsWith(node.title()) || node.title().endsWith(name);
    return addsNothing ? QString() : elidedInMiddle(name, kLongestLayerName);
}

QStringView CompactText::dtypeOf(Index value) const
{
    const ValueType* type = value == kNone ? nullptr : m_graph.typeOf(&m_graph.values[value]);
    if (type && !type->fields.empty() && type->fields.front() != kNone)
        type = &m_graph.types[type->fields.front()];
    return type ? QStringView(type->dtype) : QStringView();
}

QStringView CompactText::dtypeInto(const Node& node) const
{
    for (const Operand& operand : m_graph.operandsOf(node)) {
        if (operand.value != kNone && !m_graph.nodes[m_graph.values[operand.value].producer].isWeight)
            return dtypeOf(operand.value);
    }
    return {};
}

QString CompactText::typeText(Index value, QStringView dtypeBefore)
{
    const Index type = m_graph.values[value].type;
    if (type == kNone)
        return {};
    const bool withDtype = dtypeOf(value) != dtypeBefore;
    QString& text = m_typeTexts[2 * std::size_t{type} + withDtype];
    if (text.isEmpty())
        text = elidedInMiddle(briefTypeText(m_graph, type, withDtype), kLongestCompactCaption);
    return m_graph.values[value].isTypeInferred ? text + kInferredMark : text;
}

QString CompactText::captionOf(const Node& node)
{
    if (node.results.count == 0)
        return {};
    const QStringView before = dtypeInto(node);
    const std::span<const Index> users = m_graph.usersOf[node.results.first];
    const auto isPick = [&](Index user) { return m_absorbed.tupleOf(user) != kNone; };
    const bool isPickedFrom = !users.empty() && std::ranges::all_of(users, isPick);
    if (node.results.count == 1 && !isPickedFrom)
        return typeText(node.results.first, before);
    // Only what is used leaves the box.
    QMap<Index, Index> values;
    for (const Index user : isPickedFrom ? users : std::span<const Index>())
        values.insert(pickedItem(m_graph, m_graph.nodes[user]), m_graph.nodes[user].results.first);
    for (Index result = 0; !isPickedFrom && result < node.results.count; ++result) {
        if (result == 0 || !m_graph.usersOf[node.results.first + result].empty())
            values.insert(result, node.results.first + result);
    }
    QStringList texts;
    for (const Index value : std::as_const(values))
        texts << typeText(value, before);
    if (texts.count(texts.front()) == texts.size())
        return texts.size() == 1 || texts.front().isEmpty() ? texts.front()
                                                            : u"%1 of %2"_s.arg(texts.size()).arg(texts.front());
    const QString joined = texts.join(u", "_s);
    return joined.size() <= kLongestCompactCaption ? joined
                                                   : u"%1 and %2 more"_s.arg(texts.front()).arg(texts.size() - 1);
}

QString CompactText::captionOf(const ModelBlock& block)
{
    return block.result == kNone ? QString() : typeText(block.result, dtypeInto(m_graph.nodes[block.firstNode]));
}

const std::vector<CompactText::ShownAttribute>& CompactText::attributesShownFor(const QString& op)
{
    if (const auto known = m_attributes.constFind(op); known != m_attributes.cend())
        return *known;
    std::vector<ShownAttribute> shown;
    for (const QString& name : m_operators.map<QStringList>(column::kKeyAttributes).get(op, {}))
        shown.push_back({name});
    for (const QString& entry : m_operators.map<QStringList>(kDefaultsColumn).get(op, {})) {
        const QString name = entry.section(u'=', 0, 0);
        const auto found = std::ranges::find(shown, name, &ShownAttribute::name);
        (found == shown.end() ? shown.emplace_back(ShownAttribute{name}) : *found).usualValue = entry.section(u'=', 1);
    }
    return *m_attributes.insert(op, shown);
}

void CompactText::addAttributeRows(const Node& node, std::vector<SceneRow>& rows, const QStringList& differing)
{
    if (node.attributes.count == 0)
        return;
    const std::size_t first = rows.size();
    for (const ShownAttribute& attribute : attributesShownFor(node.op)) {
        const AttributeValue* value = findAttribute(m_graph.attributesOf(node), attribute.name);
        const QString text = value && !value->isNull() ? value->text().replace(u", "_s, u","_s) : QString();
        if (text.isEmpty() || differing.contains(attribute.name)
            || (!attribute.usualValue.isEmpty() && hasUsualValue(text, attribute.usualValue)))
            continue;
        const QString setting = elidedInMiddle(attribute.name + u'=' + text, kLongestCompactRow);
        if (rows.size() > first && rows.back().name.size() + 2 + setting.size() <= kLongestCompactRow)
            rows.back().name += u"  "_s + setting;
        else
            rows.push_back({setting});
    }
}

void CompactText::mergeWeightRows(std::vector<SceneRow>& rows, std::size_t first)
{
    std::size_t kept = first;
    for (std::size_t start = first, end = first; start < rows.size(); start = end) {
        SceneRow row = rows[start];
        QStringList names;
        for (; end < rows.size()
               && (end == start || (row.weight != kNone && rows[end].weight != kNone && rows[end].value == row.value));
             ++end)
            names << rows[end].name;
        row.name = names.join(u", "_s);
        if (names.size() > 1 && row.name.size() > kLongestLayerName)
            row.name = u"%1 and %2 more"_s.arg(names.front()).arg(names.size() - 1);
        rows[kept++] = std::move(row);
    }
    rows.resize(kept);
}

} // namespace irscope

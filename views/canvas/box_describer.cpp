#include "views/canvas/box_describer.h"

#include "model/analysis/block_text.h"
#include "model/analysis/inferred_types.h"
#include "model/analysis/real_scale.h"
#include "model/registry/operator_registry.h"

#include <QColor>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

using Style = SceneBox::Style;

constexpr qsizetype kLongestTitle = 40;
constexpr qsizetype kLongestCell = 26;
constexpr qsizetype kLongestCaption = 36;
constexpr Index kMostOperatorRows = 5;
constexpr Index kMostCaptionTypes = 3;
constexpr std::int64_t kMostValuesShown = 4;
constexpr QRgb kControlColor = 0x7a4f9e;
constexpr QRgb kBlockColor = 0x5b7fb5;

QString shortened(const QString& text, qsizetype length)
{
    return elided(printable(text.left(length + 1)), length);
}

/// What a weight's row says: its values if they are few, and otherwise its shape.
QString weightText(const Graph& graph, const Node& weight)
{
    const Value* value = graph.mainValue(weight);
    if (value && value->tensor && value->tensor->shape.size() <= 1) {
        const std::int64_t count = value->tensor->elementCount();
        const std::vector<QString> values = value->tensor->leadingValues(count <= kMostValuesShown ? count : 0);
        const QString joined = QStringList(values.begin(), values.end()).join(u", "_s);
        if (!values.empty() && joined.size() < kLongestCell - 2)
            return u"= "_s + joined;
    }
    const ValueType* type = graph.typeOf(value);
    if (weight.kind == NodeKind::Constant && !weight.label.isEmpty())
        return u"= "_s + weight.label;
    // A reader says so where a file names a constant and leaves out its values.
    const AttributeValue* data = findAttribute(graph.attributesOf(weight), u"data");
    const QString remark = data && data->text() == u"missing" ? u" missing"_s : QString();
    if (!type || !type->shape || type->shape->empty())
        return (type ? type->text() : weight.title()) + remark;
    QString extents = type->text().mid(type->dtype.size() + 1).chopped(1);
    return u'⟨' + extents.replace(u',', u'×') + u'⟩' + remark;
}

Style styleOf(const Node& node)
{
    if (node.isWeight)
        return Style::Weight;
    switch (node.kind) {
    case NodeKind::Input:
        return Style::Input;
    case NodeKind::Output:
        return Style::Output;
    case NodeKind::Structure:
        return Style::Structure;
    default:
        return Style::Operator;
    }
}

QString titleOf(const Graph& graph, const Node& node)
{
    const bool picks = node.kind == NodeKind::Structure && node.label.isEmpty();
    const AttributeValue* index = picks ? findAttribute(graph.attributesOf(node), u"index") : nullptr;
    return index ? node.title() + u' ' + index->text() : node.title();
}

} // namespace

BoxDescriber::BoxDescriber(const Snapshot& snapshot, const AbsorbedNodes& absorbed, bool isCompact)
    : m_graph(snapshot.graph)
    , m_operators(*snapshot.operators)
    , m_compact(snapshot, absorbed)
    , m_isCompact(isCompact)
    , m_typeTexts(m_graph.types.size())
{
}

const BoxDescriber::OperatorLook& BoxDescriber::lookOf(const QString& op)
{
    const auto known = m_looks.constFind(op);
    if (known != m_looks.cend())
        return *known;
    return *m_looks.insert(
        op, {QColor(m_operators.colorOf(op)).rgb(), m_operators.map<QStringList>(column::kKeyAttributes).get(op, {})});
}

/// A call looks like the first operator of what it calls.
QRgb BoxDescriber::colorOf(const Node& node)
{
    if (node.kind == NodeKind::Control)
        return kControlColor;
    if (node.bodies.count == 0)
        return lookOf(node.op).color;
    const Function& callee = m_graph.functions[m_graph.bodies[node.bodies.first]];
    if (callee.kind == FunctionKind::Group) {
        for (const Index inner : m_graph.nodesOf[m_graph.bodies[node.bodies.first]]) {
            if (m_graph.nodes[inner].kind == NodeKind::Operator)
                return lookOf(m_graph.nodes[inner].op).color;
        }
    }
    return lookOf(callee.name).color;
}

QString BoxDescriber::captionOf(const Node& node)
{
    if (m_isCompact)
        return m_compact.captionOf(node);
    QString caption;
    for (const Value& result : m_graph.resultsOf(node).first(std::min(node.results.count, kMostCaptionTypes))) {
        if (result.type == kNone)
            continue;
        QString& text = m_typeTexts[result.type];
        if (text.isEmpty())
            text = shortened(m_graph.types[result.type].text(), kLongestCaption);
        const QString marked = result.isTypeInferred ? text + kInferredMark : text;
        caption = caption.isEmpty() ? marked : elided(caption + u", "_s + marked, kLongestCaption);
    }
    return caption;
}

void BoxDescriber::describe(SceneBox& box, bool isCaptured)
{
    const Node& node = m_graph.nodes[box.node];
    box.style = isCaptured ? Style::Captured : styleOf(node);
    box.title = shortened(isCaptured ? node.id : titleOf(m_graph, node), kLongestTitle);
    box.caption = captionOf(node);
    if (box.style == Style::Operator)
        box.color = colorOf(node);
    if (box.style == Style::Operator && m_isCompact)
        box.note = m_compact.nameOf(node);
}

void BoxDescriber::describeFold(SceneBox& box, const Fold& fold, Index lastNode)
{
    box.style = Style::Folded;
    box.title = shortened(fold.title, kLongestTitle);
    box.hasBody = box.canExpand = true;
    if (lastNode != kNone)
        box.caption = captionOf(m_graph.nodes[lastNode]);
}

void BoxDescriber::describeBlock(SceneBox& box, const ModelBlock& block)
{
    box.style = Style::Block;
    box.title = shortened(block.name, kLongestTitle);
    box.color = kBlockColor;
    box.hasBody = box.canExpand = true;
    box.caption = m_compact.captionOf(block);
    const QString parameters = blockParametersText(block);
    box.note = parameters.isEmpty() ? blockCostText(block) : parameters + u" · "_s + blockCostText(block);
}

SceneFrame BoxDescriber::frameOf(Index holder, Index body)
{
    const Node& node = m_graph.nodes[holder];
    const bool isCall = node.kind == NodeKind::Call && node.bodies.count == 1;
    return {.node = holder,
            .color = colorOf(node),
            .title = shortened(isCall ? node.title() : m_graph.functions[body].name, kLongestTitle)};
}

SceneFrame BoxDescriber::frameOf(const BlockTree& tree, Index block)
{
    const ModelBlock& open = tree.blocks[block];
    return {.node = open.firstNode, .block = block, .color = kBlockColor, .title = shortened(open.name, kLongestTitle)};
}

SceneRow BoxDescriber::weightRow(const Operand& operand, Index weight, Index giver) const
{
    const Node& node = m_graph.nodes[weight];
    QString text = shortened(weightText(m_graph, node), kLongestCell);
    if (giver != weight)
        text = shortened(m_graph.nodes[giver].op.section(u'.', -1), kLongestCell) + u' ' + text;
    return {shortened(operand.role.isEmpty() ? node.id : operand.role, kLongestCell), text, weight};
}

SceneRow BoxDescriber::pickRow(const Operand& operand, Index pick) const
{
    return {operand.role.isEmpty() ? u"takes"_s : shortened(operand.role, kLongestCell),
            shortened(titleOf(m_graph, m_graph.nodes[pick]), kLongestCell)};
}

void BoxDescriber::addAttributeRows(const Node& node, std::vector<SceneRow>& rows, const QStringList& differing)
{
    if (m_isCompact) {
        if (const std::vector<double> scales = realScalesOf(m_graph, node, m_operators); scales.size() == 1)
            rows.push_back({u"real scale"_s, QString::number(scales.front(), 'g', 4)});
        return m_compact.addAttributeRows(node, rows, differing);
    }
    for (const QString& name : lookOf(node.op).keyAttributes) {
        const AttributeValue* value = findAttribute(m_graph.attributesOf(node), name);
        if (const QString text = value && !value->isNull() ? value->text() : QString(); !text.isEmpty())
            rows.push_back({shortened(name, kLongestCell), shortened(text, kLongestCell)});
    }
}

void BoxDescriber::addOperatorRows(std::span<const Index> block, std::vector<SceneRow>& rows) const
{
    QMap<QString, Index> countOf;
    for (const Index node : block)
        ++countOf[m_graph.nodes[node].title()];
    std::vector<std::pair<QString, Index>> counts(countOf.keyValueBegin(), countOf.keyValueEnd());
    std::ranges::stable_sort(counts, std::greater(), &std::pair<QString, Index>::second);
    const std::size_t shown = counts.size() > kMostOperatorRows + 1 ? kMostOperatorRows : counts.size();
    std::size_t rest = block.size();
    for (const auto& [title, count] : std::span(counts).first(shown)) {
        rows.push_back({shortened(title, kLongestCell), QString::number(count)});
        rest -= count;
    }
    if (rest)
        rows.push_back({u"others"_s, QString::number(rest)});
}

QSizeF BoxDescriber::sizeOf(const Scene& scene, const SceneBox& box) const
{
    double width = m_titleFont.width(box.title) + (box.hasBody ? metrics::kBodyMarkWidth : 0);
    if (box.style != SceneBox::Style::Operator)
        width += metrics::kSidePadding;
    if (!box.note.isEmpty())
        width += metrics::kColumnGap + m_detailFont.width(box.note);
    for (const SceneRow& row : box.rows.of(scene.rows))
        width = std::max(width, m_detailFont.width(row.name) + metrics::kColumnGap + m_detailFont.width(row.value));
    // On its side, the picture has captions under their boxes.
    if (scene.isLeftToRight)
        width = std::max(width, m_detailFont.width(box.caption) - 2 * metrics::kSidePadding);
    const double rowsHeight = box.rows.count ? box.rows.count * metrics::kRowHeight + 2 * metrics::kRowsPadding : 0;
    // An even width puts the centre, where edges attach, on a whole unit.
    return {std::max(metrics::kLeastWidth, 2 * std::ceil(width / 2 + metrics::kSidePadding)),
            metrics::kTitleHeight + rowsHeight + (box.fold == kNone ? 0 : metrics::kStackDepth)};
}

LayoutInput BoxDescriber::measure(const Scene& scene, Progress& progress) const
{
    LayoutInput input;
    input.boxes.reserve(scene.boxes.size());
    input.captionWidths.reserve(scene.boxes.size());
    input.frameOfBox.reserve(scene.boxes.size());
    for (const SceneBox& box : scene.boxes) {
        progress.poll();
        input.boxes.push_back(sizeOf(scene, box));
        input.captionWidths.push_back(static_cast<float>(m_detailFont.width(box.caption)));
        input.frameOfBox.push_back(box.frame);
    }
    // Blocks of one width make a column, in which their bars can be compared.
    double blockWidth = 0;
    for (Index box = 0; box < scene.boxes.size(); ++box)
        blockWidth = std::max(blockWidth, scene.blockOf(box) == kNone ? 0 : input.boxes[box].width());
    for (Index box = 0; box < scene.boxes.size(); ++box) {
        if (scene.blockOf(box) != kNone)
            input.boxes[box].setWidth(blockWidth);
    }
    for (const SceneFrame& frame : scene.frames) {
        input.frames.push_back(
            {frame.parent, m_titleFont.width(frame.title) + metrics::kBodyMarkWidth + 2 * metrics::kSidePadding});
    }
    return input;
}

} // namespace irscope

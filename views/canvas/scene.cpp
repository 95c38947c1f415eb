#include "views/canvas/scene.h"

#include "model/registry/operator_registry.h"
#include "views/canvas/box_metrics.h"

#include <QColor>
#include <QSet>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

constexpr qsizetype kLongestTitle = 40;
constexpr qsizetype kLongestCell = 26;
constexpr qsizetype kLongestCaption = 36;
constexpr Index kMostWeightRows = 8;
constexpr Index kMostCaptionTypes = 3;
constexpr std::int64_t kMostValuesShown = 4;
constexpr QRgb kControlColor = 0x7a4f9e;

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
    if (!type || !type->shape || type->shape->empty())
        return type ? type->text() : weight.title();
    QString extents = type->text().mid(type->dtype.size() + 1).chopped(1);
    return u'⟨' + extents.replace(u',', u'×') + u'⟩';
}

class SceneBuilder {
public:
    SceneBuilder(const SnapshotPtr& snapshot, Index function, const SceneOptions& options)
        : m_graph(snapshot->graph)
        , m_operators(*snapshot->operators)
        , m_options(options)
        , m_scene{.snapshot = snapshot, .function = function}
        , m_typeTexts(m_graph.types.size())
        , m_foldOfNode(m_graph.nodes.size(), kNone)
    {
        m_scene.boxOfNode.assign(m_graph.nodes.size(), kNone);
    }

    Scene build(Progress& progress) &&
    {
        if (m_scene.function == kNone)
            return std::move(m_scene);
        progress.beginStage(u"Measuring nodes"_s);
        for (Index fold = 0; fold < m_options.folds.size(); ++fold) {
            for (const Index node : m_options.folds[fold].nodes)
                m_foldOfNode[node] = fold;
        }
        for (const Index value : m_graph.capturesOf[m_scene.function])
            addBox(m_graph.values[value].producer);
        const std::span<const Index> nodes = m_graph.nodesOf[m_scene.function];
        for (const Index node : nodes)
            addBox(node);

        LayoutInput input;
        for (Index box = 0; box < m_scene.boxes.size(); ++box) {
            progress.report(box, m_scene.boxes.size());
            describe(box);
            input.boxes.push_back(sizeOf(m_scene.boxes[box]));
            input.captionWidths.push_back(static_cast<float>(m_detailFont.width(m_scene.boxes[box].caption)));
        }
        input.edges = m_scene.edges;
        progress.beginStage(u"Laying out"_s);
        m_scene.layout = layOut(input, {}, progress);
        return std::move(m_scene);
    }

private:
    struct OperatorLook {
        QRgb color = 0;
        QStringList keyAttributes;
    };

    bool isFolded(const Node& node) const
    {
        if (!node.isWeight || m_options.showsWeights || node.results.count != 1)
            return false;
        const std::span<const Index> users = m_graph.usersOf[node.results.first];
        const auto isOutput = [&](Index user) { return m_graph.nodes[user].kind == NodeKind::Output; };
        return !users.empty() && std::ranges::none_of(users, isOutput);
    }

    void addBox(Index node)
    {
        if (m_scene.boxOfNode[node] != kNone || isFolded(m_graph.nodes[node]))
            return;
        m_scene.boxOfNode[node] = static_cast<Index>(m_scene.boxes.size());
        const Index fold = m_foldOfNode[node];
        if (fold != kNone) {
            for (const Index member : m_options.folds[fold].nodes)
                m_scene.boxOfNode[member] = m_scene.boxOfNode[node];
        }
        m_scene.boxes.push_back({node, fold});
    }

    bool hasOwnBox(Index node) const
    {
        const Index box = m_scene.boxOfNode[node];
        return box != kNone && (m_scene.boxes[box].node == node || m_foldOfNode[node] != kNone);
    }

    SceneBox::Style styleOf(const Node& node) const
    {
        using Style = SceneBox::Style;
        if (node.function != m_scene.function)
            return Style::Captured;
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

    const OperatorLook& lookOf(const QString& op)
    {
        const auto known = m_looks.constFind(op);
        if (known != m_looks.cend())
            return *known;
        return *m_looks.insert(op, {QColor(m_operators.colorOf(op)).rgb(),
                                    m_operators.map<QStringList>(column::kKeyAttributes).get(op, {})});
    }

    /// A call looks like the first operator of what it calls.
    QRgb colorOf(const Node& node)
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

    QString captionOf(const Node& node)
    {
        QString caption;
        for (const Value& result : m_graph.resultsOf(node).first(std::min(node.results.count, kMostCaptionTypes))) {
            if (result.type == kNone)
                continue;
            QString& text = m_typeTexts[result.type];
            if (text.isEmpty())
                text = shortened(m_graph.types[result.type].text(), kLongestCaption);
            caption = caption.isEmpty() ? text : elided(caption + u", "_s + text, kLongestCaption);
        }
        return caption;
    }

    void describe(Index index)
    {
        SceneBox& box = m_scene.boxes[index];
        if (box.fold != kNone)
            return describeFold(index);
        const Node& node = m_graph.nodes[box.node];
        box.style = styleOf(node);
        const bool isCaptured = box.style == SceneBox::Style::Captured;
        box.title = shortened(isCaptured ? node.id : node.title(), kLongestTitle);
        box.caption = captionOf(node);
        if (isCaptured)
            return;
        box.hasBody = node.bodies.count > 0;
        if (box.style == SceneBox::Style::Operator)
            box.color = colorOf(node);
        box.rows.first = static_cast<Index>(m_scene.rows.size());
        connectOperands(index, node);
        if (m_options.showsAttributes && node.kind == NodeKind::Operator)
            addAttributeRows(node);
        box.rows.count = static_cast<Index>(m_scene.rows.size()) - box.rows.first;
    }

    void describeFold(Index index)
    {
        SceneBox& box = m_scene.boxes[index];
        const Fold& fold = m_options.folds[box.fold];
        box.style = SceneBox::Style::Folded;
        box.title = shortened(fold.title, kLongestTitle);
        box.hasBody = true;
        QSet<Index> seen;
        const auto use = [&](Index value) {
            if (value != kNone && m_scene.boxOfNode[m_graph.values[value].producer] != index && !seen.contains(value))
                connect(*seen.insert(value), index);
        };
        for (const Index member : fold.nodes) {
            for (const Operand& operand : m_graph.operandsOf(m_graph.nodes[member]))
                use(operand.value);
            for (const Index body : m_graph.bodiesOf(m_graph.nodes[member]))
                std::ranges::for_each(m_graph.capturesOf[body], use);
        }
    }

    Index portOf(Index value, Index box)
    {
        if (m_scene.boxes[box].fold == kNone)
            return value - m_graph.nodes[m_graph.values[value].producer].results.first;
        if (!m_portOfValue.contains(value))
            m_portOfValue.insert(value, m_portCounts[box]++);
        return m_portOfValue.value(value);
    }

    void connectOperands(Index box, const Node& node)
    {
        Index weights = 0;
        for (const Operand& operand : m_graph.operandsOf(node)) {
            if (operand.value == kNone || connect(operand.value, box) || ++weights > kMostWeightRows)
                continue;
            const Index producer = m_graph.values[operand.value].producer;
            const Node& weight = m_graph.nodes[producer];
            m_scene.rows.push_back({shortened(operand.role.isEmpty() ? weight.id : operand.role, kLongestCell),
                                    shortened(weightText(m_graph, weight), kLongestCell), producer});
        }
        if (weights > kMostWeightRows)
            m_scene.rows.push_back({u"and %1 more"_s.arg(weights - kMostWeightRows)});

        QSet<Index> captured;
        for (const Index body : m_graph.bodiesOf(node)) {
            for (const Index value : m_graph.capturesOf[body]) {
                if (!captured.contains(value))
                    connect(*captured.insert(value), box);
            }
        }
    }

    /// False if the value has no box to come from, and so belongs inside this one.
    bool connect(Index value, Index box)
    {
        const Index producer = m_graph.values[value].producer;
        Index& from = m_scene.boxOfNode[producer];
        if (hasOwnBox(producer)) {
            m_scene.edges.push_back({from, box, portOf(value, from)});
            m_scene.valueOfEdge.push_back(value);
            return true;
        }
        if (from == kNone)
            from = box;
        return false;
    }

    void addAttributeRows(const Node& node)
    {
        for (const QString& name : lookOf(node.op).keyAttributes) {
            const AttributeValue* value = findAttribute(m_graph.attributesOf(node), name);
            if (const QString text = value && !value->isNull() ? value->text() : QString(); !text.isEmpty())
                m_scene.rows.push_back({shortened(name, kLongestCell), shortened(text, kLongestCell)});
        }
    }

    QSizeF sizeOf(const SceneBox& box) const
    {
        double width = m_titleFont.width(box.title) + (box.hasBody ? metrics::kBodyMarkWidth : 0);
        if (box.style != SceneBox::Style::Operator)
            width += metrics::kSidePadding;
        for (const SceneRow& row : box.rows.of(m_scene.rows))
            width = std::max(width, m_detailFont.width(row.name) + metrics::kColumnGap + m_detailFont.width(row.value));
        const double rowsHeight = box.rows.count ? box.rows.count * metrics::kRowHeight + 2 * metrics::kRowsPadding : 0;
        // An even width puts the centre, where edges attach, on a whole unit.
        return {std::max(metrics::kLeastWidth, 2 * std::ceil(width / 2 + metrics::kSidePadding)),
                metrics::kTitleHeight + rowsHeight};
    }

    const Graph& m_graph;
    const OperatorRegistry& m_operators;
    SceneOptions m_options;
    Scene m_scene;
    SceneFont m_titleFont = SceneFont::title();
    SceneFont m_detailFont = SceneFont::detail();
    QHash<QString, OperatorLook> m_looks;
    std::vector<QString> m_typeTexts;
    std::vector<Index> m_foldOfNode;
    QHash<Index, Index> m_portOfValue; ///< of the values that leave folds
    QHash<Index, Index> m_portCounts;  ///< by box
};

} // namespace

Index Scene::cutEdgeCount() const
{
    return static_cast<Index>(std::ranges::count_if(layout.edges, &EdgeRoute::isCut));
}

Scene buildScene(const SnapshotPtr& snapshot, Index function, const SceneOptions& options, Progress& progress)
{
    return SceneBuilder(snapshot, function, options).build(progress);
}

} // namespace irscope

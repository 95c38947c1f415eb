#include "model/diff/common_form.h"

#include "model/analysis/weights.h"
#include "model/graph/graph_builder.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/reduction.h"
#include "model/program/program.h"

namespace irscope::diff {
namespace {

using program::Ints;

/// A tuple of tuples may have more fields than could be listed.
constexpr std::size_t kMostOperandsUnpacked = 1000;

/// What a node computes, by the one core operation that matters most among those that it was lifted to.
struct CoreMeaning {
    enum Rank { Helper, Movement, Elementwise, Reduction, Layer };

    Rank rank = Helper;
    QString name;
    std::vector<Attribute> attributes;
    /// Its other operands are sizes or axes, which another dialect has as attributes.
    bool takesOneTensor = false;
};

Attribute integersNamed(const QString& name, const Ints& numbers)
{
    AttributeValue::List items;
    items.reserve(numbers.size());
    for (const std::int64_t number : numbers)
        items.push_back({number});
    return {name, {std::move(items)}};
}

std::vector<Attribute> windowAttributes(const program::Window& window, Attribute more)
{
    Ints strides;
    Ints dilations;
    Ints padding(2 * window.size());
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        strides.push_back(window[axis].stride);
        dilations.push_back(window[axis].dilation);
        padding[axis] = window[axis].before;
        padding[window.size() + axis] = window[axis].after;
    }
    return {integersNamed(u"strides"_s, strides), integersNamed(u"dilations"_s, dilations),
            integersNamed(u"padding"_s, padding), std::move(more)};
}

CoreMeaning meaningOfPool(const program::Pool& pool)
{
    CoreMeaning meaning{CoreMeaning::Layer, pool.isMax ? u"max_pool"_s : u"average_pool"_s,
                        windowAttributes(pool.window, integersNamed(u"kernel"_s, pool.kernel))};
    if (!pool.isMax)
        meaning.attributes.push_back({u"counts_padding"_s, {pool.countsPadding}});
    return meaning;
}

CoreMeaning meaningOfSlice(const program::Slice& slice)
{
    QStringList parts;
    for (const program::Slice::Axis& axis : slice.axes)
        parts << axis.begin.text() + u"::"_s + axis.step.text();
    return {CoreMeaning::Movement, u"slice"_s, {{u"starts_and_steps"_s, {parts.join(u", "_s)}}}, true};
}

CoreMeaning meaningOf(const program::Operation& operation, const program::Program& lifted)
{
    using enum CoreMeaning::Rank;
    const program::Operator& op = *operation.op;
    const QString name = op.name();
    const auto variant = [&](int kind) { return name + QString::number(kind); };
    const auto rank = [&] { return lifted.values[operation.operands.front()].type.rank(); };
    const auto axisOf = [&](std::int64_t axis) { return Attribute{u"axis"_s, {axis < 0 ? axis + rank() : axis}}; };
    // ONNX holds its attributes as float32.
    const auto epsilonOf = [](double epsilon) { return Attribute{u"epsilon"_s, {static_cast<float>(epsilon)}}; };
    const auto reduction = [&](program::Combiner combiner, bool isMean, const Ints& axes) {
        const QString kind = isMean ? u"mean"_s : u"reduce%1"_s.arg(static_cast<int>(combiner));
        return CoreMeaning{Reduction, kind, {integersNamed(u"axes"_s, axes)}, true};
    };
    if (const auto* conv = op.as<program::Conv>())
        return {Layer, name, windowAttributes(conv->window, {u"groups"_s, {conv->groups}})};
    if (const auto* conv = op.as<program::ConvTranspose>())
        return {Layer, name, windowAttributes(conv->window, {u"groups"_s, {conv->groups}})};
    if (op.as<program::MatMul>())
        return {Layer, name};
    if (const auto* pool = op.as<program::Pool>())
        return meaningOfPool(*pool);
    if (const auto* pool = op.as<program::AdaptivePool>()) {
        if (program::productOf(pool->sizes) != 1)
            return {Layer, variant(pool->isMax)};
        return reduction(program::Combiner::Max, !pool->isMax, program::axesBetween(2, rank()));
    }
    if (const auto* norm = op.as<program::BatchNorm>())
        return {Layer, name, {axisOf(norm->axis), epsilonOf(norm->epsilon)}};
    if (const auto* norm = op.as<program::Normalize>())
        return {Layer, name, {integersNamed(u"axes"_s, norm->axes), epsilonOf(norm->epsilon)}};
    if (const auto* softmax = op.as<program::Softmax>())
        return {Layer, variant(softmax->isLog), {axisOf(softmax->axis)}};
    if (const auto* reduce = op.as<program::Reduce>())
        return reduction(reduce->combiner, reduce->isMean, reduce->axes);
    if (const auto* reduce = op.as<program::ArgReduce>())
        return {Reduction, variant(reduce->isMax), {axisOf(reduce->axis)}};
    if (const auto* unary = op.as<program::Unary>())
        return {Elementwise, variant(unary->kind)};
    if (const auto* binary = op.as<program::Binary>())
        return {Elementwise, variant(binary->kind)};
    if (const auto* compare = op.as<program::Compare>())
        return {Elementwise, variant(compare->kind)};
    if (const auto* take = op.as<program::Take>())
        return {Reduction, name, {axisOf(take->axis)}};
    if (const auto* concat = op.as<program::Concat>())
        return {Movement, name, {axisOf(concat->axis)}};
    if (const auto* transpose = op.as<program::Transpose>())
        return {Movement, name, {integersNamed(u"permutation"_s, transpose->permutation)}};
    if (const auto* slice = op.as<program::Slice>())
        return meaningOfSlice(*slice);
    if (op.as<program::Reshape>() || op.as<program::Broadcast>())
        return {Helper, name, {}, true};
    return {op.as<program::Cast>() || operation.operands.empty() ? Helper : Reduction, name};
}

/// A graph whose nodes have the indices of the snapshot's, and the names and attributes of core operators.
class CommonForm {
public:
    CommonForm(const Snapshot& snapshot, Progress& progress)
        : m_original(snapshot.graph)
        , m_meanings(m_original.nodes.size())
    {
        if (const program::Program* lifted = snapshot.program->find(progress))
            findMeanings(snapshot, *lifted, progress);
        const std::vector<Index> weightOf =
            rearrangedWeights(m_original, *snapshot.operators, weightsAndTheirParameters(m_original));
        for (Index node = 0; node < m_original.nodes.size(); ++node) {
            if (weightOf[node] != kNone && weightOf[node] != node)
                m_standIns.insert(node, m_original.nodes[weightOf[node]].results.first);
        }
        m_rearranged = m_standIns;
        for (Index node = 0; node < m_original.nodes.size(); ++node)
            mergeAroundLayer(node);
        GraphBuilder builder(m_original);
        for (Index node = 0; node < m_original.nodes.size(); ++node)
            rewrite(builder, node);
        for (Value& value : builder.graph().values) {
            value.name.clear();
            value.isTypeInferred = false;
            if (value.type != kNone && m_original.types[value.type].kind == ValueType::Kind::Tuple)
                value.type = kNone;
        }
        builder.graph().modelAttributes = builder.addAttributes({{u"format"_s, {snapshot.document->formatName()}}});
        m_graph = std::move(builder).finish(progress);
    }

    const Graph& graph() const { return m_graph; }

    bool isMerged(Index index) const
    {
        const Node& node = m_original.nodes[index];
        return m_standIns.contains(index)
               || (node.kind == NodeKind::Structure && node.bodies.count == 0 && node.operands.count > 0);
    }

    /// Takes the nodes that belong to others out of a list of unmatched ones.
    void unlist(std::vector<Index>& nodes, std::vector<DiffStatus>& statuses) const
    {
        std::erase_if(nodes, [&](Index node) {
            const bool belongsToOther = isMerged(node) || m_original.nodes[node].isWeight;
            statuses[node] = belongsToOther ? DiffStatus::Same : statuses[node];
            return belongsToOther;
        });
    }

private:
    /// The merged nodes behind a layer.
    struct Tail {
        Index value = kNone; ///< the result of the last
        Index bias = kNone;
    };

    void findMeanings(const Snapshot& snapshot, const program::Program& lifted, Progress& progress)
    {
        for (const program::Operation& operation : lifted.operations) {
            progress.poll();
            const Index node =
                operation.record < snapshot.nodeOfRecord.size() ? snapshot.nodeOfRecord[operation.record] : kNone;
            if (node == kNone || m_original.nodes[node].kind != NodeKind::Operator || operation.op->name() == u"opaque")
                continue;
            if (CoreMeaning meaning = meaningOf(operation, lifted); meaning.rank >= m_meanings[node].rank)
                m_meanings[node] = std::move(meaning);
        }
    }

    const Node* producerOf(Index value) const
    {
        return value == kNone ? nullptr : &m_original.nodes[m_original.values[value].producer];
    }

    Index onlyUserOf(Index value) const
    {
        return value != kNone && m_original.usersOf[value].size() == 1 ? m_original.usersOf[value].front() : kNone;
    }

    bool isReshape(Index node) const
    {
        return m_meanings[node].name == u"reshape" && m_original.nodes[node].operands.count > 0;
    }

    /// The weight that the node adds to the value, or kNone.
    Index biasAddedTo(Index value, Index node) const
    {
        const auto operands = m_original.operandsOf(m_original.nodes[node]);
        if (m_meanings[node].name != u"binary%1"_s.arg(program::Binary::Add) || operands.size() != 2)
            return kNone;
        const Index other = operands[operands[0].value == value].value;
        return other != kNone
                       && (producerOf(other)->isWeight || m_rearranged.contains(m_original.values[other].producer))
                   ? other
                   : kNone;
    }

    /// Importers reshape around a product of matrices, and add a layer's bias in a node of its own.
    void mergeAroundLayer(Index layer)
    {
        const Node& node = m_original.nodes[layer];
        const bool isProduct = m_meanings[layer].name == u"matmul";
        if (node.results.count != 1 || !(isProduct || m_meanings[layer].name.startsWith(u"conv")))
            return;
        for (const Operand& operand : m_original.operandsOf(node)) {
            const Index before = onlyUserOf(operand.value) == kNone ? kNone : m_original.values[operand.value].producer;
            if (isProduct && before != kNone && isReshape(before) && !m_standIns.contains(before))
                m_standIns.insert(before, m_original.operandsOf(m_original.nodes[before]).front().value);
        }
        Tail& tail = m_tails[layer] = {node.results.first};
        for (Index user = onlyUserOf(tail.value); user != kNone && m_original.nodes[user].results.count == 1;
             user = onlyUserOf(tail.value)) {
            const Index bias = node.operands.count == 2 && tail.bias == kNone ? biasAddedTo(tail.value, user) : kNone;
            if (m_standIns.contains(user) || (bias == kNone && !(isProduct && isReshape(user))))
                break;
            m_standIns.insert(user, node.results.first);
            tail = {m_original.nodes[user].results.first, bias == kNone ? tail.bias : bias};
        }
    }

    /// With those of merged nodes in the place of their results.
    std::vector<Operand> unpackedOperands(const Node& node) const
    {
        const auto own = m_original.operandsOf(node);
        std::vector<Operand> pending(own.rbegin(), own.rend());
        std::vector<Operand> operands;
        for (std::size_t unpacked = 0; !pending.empty();) {
            const Operand operand = pending.back();
            pending.pop_back();
            const Index producer = operand.value == kNone ? kNone : m_original.values[operand.value].producer;
            if (producer == kNone || !isMerged(producer) || ++unpacked > kMostOperandsUnpacked) {
                operands.push_back(operand);
            } else if (m_standIns.contains(producer)) {
                pending.push_back({m_standIns[producer], operand.role});
            } else {
                const auto inner = m_original.operandsOf(m_original.nodes[producer]);
                for (auto next = inner.rbegin(); next != inner.rend(); ++next)
                    pending.push_back({next->value, operand.role});
            }
        }
        return operands;
    }

    void rewrite(GraphBuilder& builder, Index index)
    {
        CoreMeaning& meaning = m_meanings[index];
        std::vector<Operand> operands =
            isMerged(index) ? std::vector<Operand>() : unpackedOperands(m_original.nodes[index]);
        const auto isComputed = [&](const Operand& operand) {
            return operand.value != kNone && !producerOf(operand.value)->isWeight;
        };
        if (meaning.takesOneTensor && operands.size() > 1
            && std::none_of(operands.begin() + 1, operands.end(), isComputed))
            operands.resize(1);
        const Tail tail = m_tails.value(index);
        if (tail.bias != kNone)
            operands.push_back({m_rearranged.value(m_original.values[tail.bias].producer, tail.bias), u"bias"_s});
        if (tail.value != kNone)
            builder.graph().values[builder.resultOf(index)].type = m_original.values[tail.value].type;
        builder.setOperands(index, operands);
        const Range attributes = builder.addAttributes(std::move(meaning.attributes));
        Node& node = builder.graph().nodes[index];
        if (isMerged(index)) {
            node.kind = NodeKind::Structure;
            node.op = u"merged"_s;
            node.attributes = {};
        } else if (!meaning.name.isEmpty()) {
            node.op = meaning.name;
            node.label.clear();
            node.attributes = attributes;
        } else if (node.isWeight && node.results.count == 1) {
            // So that a parameter with attached values goes with an initializer.
            node.kind = m_original.values[node.results.first].tensor ? NodeKind::Constant : node.kind;
            node.op.clear();
        }
        node.name = node.kind == NodeKind::Input || node.isWeight ? asIdentifier(node.name) : QString();
    }

    const Graph& m_original;
    std::vector<CoreMeaning> m_meanings; ///< by node, as the next three
    QHash<Index, Index> m_standIns;      ///< the value that takes the place of a merged node's
    QHash<Index, Index> m_rearranged;    ///< those of them that are weights
    QHash<Index, Tail> m_tails;
    Graph m_graph;
};

} // namespace

QString asIdentifier(QString name)
{
    std::replace_if(
        name.begin(), name.end(), [](QChar letter) { return !letter.isLetterOrNumber(); }, u'_');
    return name;
}

bool comparesInCommonForm(const Snapshot& before, const Snapshot& after)
{
    return before.program && after.program
           && (before.document->dialect() == Dialect::Onnx) != (after.document->dialect() == Dialect::Onnx);
}

GraphDiff diffInCommonForm(const Snapshot& before, const Snapshot& after, Progress& progress)
{
    const CommonForm first(before, progress);
    const CommonForm second(after, progress);
    GraphDiff diff = diffGraphs(first.graph(), second.graph(), progress);
    first.unlist(diff.removed, diff.statusBefore);
    second.unlist(diff.added, diff.statusAfter);
    // Merged nodes have no edges here, so they can only have been paired with each other, and by chance.
    for (Index node = 0; node < diff.afterOfNode.size(); ++node) {
        if (const Index partner = diff.afterOfNode[node]; partner != kNone && first.isMerged(node)) {
            diff.afterOfNode[node] = diff.beforeOfNode[partner] = kNone;
            diff.statusBefore[node] = diff.statusAfter[partner] = DiffStatus::Same;
        }
    }
    std::erase_if(diff.changed, [&](const PairDiff& pair) { return first.isMerged(pair.before); });
    // The attributes and weights of two different operators are not comparable.
    for (PairDiff& pair : diff.changed) {
        if (pair.differences.front().kind == DifferenceKind::Operator)
            pair.differences = {{DifferenceKind::Operator, u"operator"_s, before.graph.nodes[pair.before].op,
                                 after.graph.nodes[pair.after].op}};
    }
    std::erase_if(diff.renamed, [&](const PairDiff& pair) {
        return first.graph().nodes[pair.before].op != second.graph().nodes[pair.after].op;
    });
    return diff;
}

} // namespace irscope::diff

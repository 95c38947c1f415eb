#include "model/formats/marvell/layer_target.h"

#include "model/formats/marvell/layer.h"
#include "model/program/ops/control.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"

#include <algorithm>
#include <array>

namespace irscope::marvell {

using passes::FusedLayer;

MarvellTarget::MarvellTarget(const LiftedSource& source, const SourceValues& values, const OperatorRegistry& operators)
    : m_source(source)
    , m_values(values)
    , m_rules(operators)
{
    findOwnLayers();
}

/// An operator that has conditions and no layer in the format goes into a region as it stands.
void MarvellTarget::findOwnLayers()
{
    const program::Program& lifted = m_source.program;
    const Graph& graph = m_source.graph;
    std::vector<Index> valueOfNode(graph.nodes.size(), kNone);
    for (const program::Program::Origin& origin : lifted.origins) {
        const Index index = m_values.nodeOf(origin.record);
        const auto* tensor = lifted.terms[origin.term].as<program::Term::Tensor>();
        if (index == kNone || !tensor)
            continue;
        valueOfNode[index] = tensor->value;
        const Node& node = graph.nodes[index];
        const Index producer = lifted.values[tensor->value].producer;
        if (node.kind != NodeKind::Operator || m_rules.of(node.op).conditions.isEmpty() || findRuleOfOperator(node.op)
            || producer == kNone || lifted.operations[producer].record != origin.record)
            continue;
        OwnLayer own{{}, m_rules.of(node.op).isElementWise && passes::joinsOperands(*lifted.operations[producer].op)};
        for (const Operand& operand : graph.operandsOf(node))
            own.operands.push_back(operand.value == kNone ? kNone : valueOfNode[graph.values[operand.value].producer]);
        if (std::ranges::count(own.operands, kNone) == 0)
            m_ownLayers.insert(tensor->value, own);
    }
}

QString MarvellTarget::sourceOperatorOf(Index operation) const
{
    const Index node = m_values.nodeOf(m_source.program.operations[operation].record);
    return node == kNone ? QString() : m_source.graph.nodes[node].op;
}

/// The format tells three kinds apart, by the operator that the source has.
const LayerRule& MarvellTarget::reshapeRuleOf(Index operation) const
{
    const LayerRule* own = findRuleOfOperator(sourceOperatorOf(operation));
    return own && own->dropsAttributes ? *own : *findRuleOfOperator(u"reshape"_s);
}

QString MarvellTarget::operatorOf(const FusedLayer& layer) const
{
    static const std::array kOperators{u"nn.conv2d"_s,
                                       u"nn.dense"_s,
                                       u"nn.max_pool2d"_s,
                                       u"nn.avg_pool2d"_s,
                                       u"nn.global_max_pool2d"_s,
                                       u"nn.global_avg_pool2d"_s,
                                       u"add"_s,
                                       u"concatenate"_s};
    if (layer.kind == FusedLayer::Other)
        return sourceOperatorOf(layer.core);
    return layer.kind == FusedLayer::Reshape ? reshapeRuleOf(layer.core).op : kOperators.at(layer.kind);
}

const LayerRule* MarvellTarget::ruleOf(const FusedLayer& layer) const
{
    return findRuleOfOperator(operatorOf(layer));
}

bool MarvellTarget::isBare(const FusedLayer& layer) const
{
    const LayerRule* rule = ruleOf(layer);
    return !rule || (rule->operands == LayerRule::Operands::Weighted && !layer.inputs.back().isConstant);
}

bool MarvellTarget::hasTrait(const FusedLayer& layer, QLatin1StringView trait) const
{
    return m_rules.of(operatorOf(layer)).traits.contains(trait);
}

Candidate MarvellTarget::candidateFor(const FusedLayer& layer) const
{
    const program::Program& lifted = m_source.program;
    const bool isWeighted = layer.kind == FusedLayer::Convolution || layer.kind == FusedLayer::Dense;
    Candidate candidate{.result = passes::typeOf(lifted, layer.result)};
    for (const FusedLayer::Input& input : layer.inputs) {
        if (isWeighted && &input == &layer.inputs.back())
            candidate.weight = passes::typeOf(lifted, input);
        else if (!input.isConstant)
            candidate.data.push_back(passes::typeOf(lifted, input));
    }
    if (const auto* conv = lifted.operations[layer.core].op->as<program::Conv>())
        candidate.groups = conv->groups;
    candidate.axis = layer.axis;
    return candidate;
}

QString MarvellTarget::refusal(const FusedLayer& layer) const
{
    const Candidate candidate = candidateFor(layer);
    if (QString cause = m_rules.unmetCondition(operatorOf(layer), candidate); !cause.isEmpty())
        return cause;
    const LayerRule* rule = ruleOf(layer);
    const auto problemOf = [&](const program::Type& type, const QString& subject) {
        const std::optional<Shape> shape = program::sizesOf(type.shape);
        if (!shape || !type.isKnown())
            return u"its %1 has no static shape"_s.arg(subject);
        if (std::ranges::count(*shape, 0) > 0)
            return u"its %1 is empty"_s.arg(subject);
        return rule ? rankProblem(*rule, *shape, subject) : QString();
    };
    for (const FusedLayer::Input& input : layer.inputs) {
        const program::Type type = passes::typeOf(m_source.program, input);
        if (input.isConstant && type.dtype != DType::Float32)
            return u"it has a constant of %1, but the format holds only float32"_s.arg(type.dtype.name());
        if (QString cause = problemOf(type, u"input"_s); !cause.isEmpty())
            return cause;
    }
    if (std::ranges::any_of(layer.window, [](const auto& axis) { return axis.before < 0 || axis.after < 0; }))
        return u"its padding is negative"_s;
    return problemOf(candidate.result, u"result"_s);
}

bool MarvellTarget::fuses(const FusedLayer& layer, FusedLayer::Part part, Index operation) const
{
    static const std::array kParts{u"pad"_s, u"flatten"_s, u"bias"_s, u"batch_norm"_s, u"activation"_s};
    static const std::array kOperators{u"nn.pad"_s, QString(), u"add"_s, u"nn.batch_norm"_s, u"nn.relu"_s};
    const QString& name = kParts.at(part);
    const LayerRule& rule = *ruleOf(layer);
    return (rule.partsBefore.contains(name) || rule.partsAfter.contains(name))
           && m_rules.of(rule.op).fuses.contains(name)
           && m_rules.of(part == FusedLayer::Flatten ? reshapeRuleOf(operation).op : kOperators.at(part)).part == name;
}

bool MarvellTarget::converts(const program::Ints& permutation) const
{
    return permutation == passes::channelsLast(4) && !m_rules.of(u"layout_transform"_s).conditions.isEmpty();
}

QString MarvellTarget::usualReason(const Node& node, const program::Operation* only) const
{
    QString op = node.op;
    if (only) {
        const auto* unary = only->op->as<program::Unary>();
        const auto* opaque = only->op->as<program::Opaque>();
        if (opaque)
            return opaque->reason.isEmpty() ? u"an operand's type is not known"_s : opaque->reason;
        if (unary && unary->kind == program::Unary::Relu)
            op = u"nn.relu"_s;
        else if (only->op->as<program::BatchNorm>())
            op = u"nn.batch_norm"_s;
        else if (only->op->as<program::Pad>())
            op = u"nn.pad"_s;
        else if (only->op->as<program::Transpose>())
            op = u"layout_transform"_s;
    }
    const QString& wording = m_rules.of(op).wording;
    return wording.isEmpty() ? u"Marvell has no such layer"_s : wording;
}

} // namespace irscope::marvell

#include "model/formats/marvell/lift_region.h"

#include "model/formats/marvell/kernel_facts.h"
#include "model/formats/marvell/layer_table.h"
#include "model/formats/marvell/region_document.h"
#include "model/formats/tvm/lift/lift_module.h"
#include "model/program/expressions.h"
#include "model/program/lifting.h"
#include "model/program/ops/creation.h"
#include "model/program/tensor_layout.h"
#include "model/registry/operator_registry.h"

namespace irscope {
namespace marvell {
namespace {

using program::Expr;
using program::Exprs;
using program::require;
using program::Unsupported;

/// One Relay operator of a layer. The layer has the attributes of all its operators, as lists of strings.
class LayerCall : public program::Call {
public:
    LayerCall(program::Builder& builder, const QString& op, std::span<const Index> operands, QJsonObject attributes)
        : Call(builder, op, operands)
        , m_attributes(std::move(attributes))
    {
    }

    AttributeValue attribute(std::string_view name) const override
    {
        const QJsonArray items = itemsOf(m_attributes[decodedText(name)]);
        if (items.isEmpty() || items[0] == QString())
            return {};
        return settingValue(items.size() == 1 ? items[0] : items);
    }

private:
    QJsonObject m_attributes;
};

program::Type programTypeOf(const ValueType& stated)
{
    program::Type type{DType::parse(stated.dtype)};
    for (const Extent& extent : stated.shape.value_or(std::vector<Extent>()))
        type.shape.emplace_back(extent.size);
    return type;
}

class RegionLifter {
public:
    RegionLifter(const RegionDocument& document, const OperatorRegistry& operators)
        : m_document(document)
        , m_nodes(document.nodes())
        , m_operators(operators)
        , m_values(m_nodes.entryCount())
    {
    }

    program::Program lift(Progress& progress) &&
    {
        const Index function = m_builder.addFunction(symbolOf(m_nodes, u"main"_s), kNone);
        for (Index position = 0; position < m_nodes.size(); ++position) {
            progress.poll();
            addNode(position);
        }
        m_builder.setResults(function, valuesAt(m_nodes.heads(), kNone));
        return std::move(m_builder).finish();
    }

private:
    /// What `user` reads, which must come before it.
    std::vector<Index> valuesAt(std::span<const OutputRef> references, Index user) const
    {
        std::vector<Index> values;
        values.reserve(references.size());
        for (const OutputRef reference : references) {
            if (reference.node >= std::min(user, m_nodes.size()))
                throw Failure(m_nodes.problemAt(user, {}).place, u"it reads a node that does not come before it"_s,
                              user);
            values.push_back(m_values[m_nodes.entryOf(reference)]);
        }
        return values;
    }

    void addNode(Index position)
    {
        const QJsonObject members = m_nodes.node(position);
        m_position = position;
        m_attributes = members["attrs"_L1].toObject();
        m_types.clear();
        for (Index output = 0; output < m_nodes.outputCount(position); ++output)
            m_types.push_back(programTypeOf(outputTypeOf(m_attributes, output, false).value_or(ValueType())));
        const std::vector<Index> inputs = valuesAt(m_nodes.inputsOf(position), position);
        m_builder.beginNode(position, inputs);
        Exprs results;
        if (members["op"_L1] == "input"_L1) {
            for (const program::Type& type : m_types)
                results.push_back(m_builder.addArgument(type, members["name"_L1].toString(), position));
        } else {
            results = kernel(inputs);
        }
        for (Index output = 0; output < results.size(); ++output)
            m_values[m_nodes.entryOf({position, output})] = results[output].value();
        m_builder.endNode(results.size() == 1 ? m_builder.termOf(results.front()) : m_builder.tupleOf(results));
    }

    /// One that cannot be lifted is opaque, with the types that the file states.
    Exprs kernel(const std::vector<Index>& inputs)
    {
        const QString layerName = textOf(m_attributes.value("layer_name"_L1));
        QString reason;
        try {
            const LayerRule* rule = findRuleOfKernel(m_attributes);
            // A bare operator's constants leave no trace.
            if (!rule || (layerName.isEmpty() && inputs.size() != 2))
                throw Unsupported(layerName.isEmpty() ? u"the file does not name its operator"_s
                                                      : u"irscope does not know this kind of layer"_s);
            const Expr result = layer(*rule, inputs);
            require(m_types == program::Types{result.type()},
                    "it gives %1, which is not the shape and dtype that it states", result.type());
            return {result};
        } catch (const program::TypeError& error) {
            reason = error.diagnostic().message;
            m_builder.program().problems.push_back(
                m_nodes.problemAt(m_position, u"it cannot run: "_s + reason, Severity::Warning));
        } catch (const Unsupported& unknown) {
            reason = unknown.diagnostic().message;
        }
        m_builder.abandonNode();
        return m_builder.addOpaque(layerName.isEmpty() ? u"a bare operator"_s : layerName, reason, inputs, m_types);
    }

    Expr layer(const LayerRule& rule, const std::vector<Index>& inputs)
    {
        require(m_types.size() == 1 && !inputs.empty(), "a layer has at least one input, and one output");
        Exprs operands;
        operands.reserve(inputs.size());
        for (const Index input : inputs) {
            if (!operands.emplace_back(m_builder, input).type().isKnown())
                throw Unsupported(u"the dtype of one of its inputs is not known"_s);
        }
        const program::Shape& shape = m_types.front().shape;
        if (hasConstant(u"kernel"_s))
            operands.push_back(constant(u"kernel"_s));
        if (hasConstant(u"input"_s)) {
            const Expr summand = constant(u"input"_s); // its shape is filled up with ones
            operands.push_back(
                reshape(summand, program::partOf(summand.shape(), 0, std::min(shape.size(), summand.shape().size()))));
        }
        const std::size_t count = rule.operands == LayerRule::Operands::Single ? 1 : 2;
        require(rule.operands == LayerRule::Operands::Tuple || operands.size() == count,
                "it has %1 operands, and takes %2", operands.size(), count);
        if (m_attributes.contains("weights_need_transform"_L1)) {
            const Expr planes = changeLayout(operands.front(), u"NHWC"_s, u"NCHW"_s);
            const program::Dim& width = operands.back().extent(-1);
            operands.front() = reshape(planes, {floorDiv(productOf(planes.shape()), width), width});
        }

        // The layers that have lost their attributes all keep the order of the elements.
        Expr x = rule.dropsAttributes ? reshape(operands.front(), shape)
                                      : relay(rule.op, operands, rule.operands == LayerRule::Operands::Tuple);
        if (hasConstant(u"bias"_s))
            x = x + alongAxis(channelVector(u"bias"_s), x, -1, "the bias");
        if (hasConstant(u"gamma"_s))
            x = relay(u"nn.batch_norm"_s, {x, channelVector(u"gamma"_s), channelVector(u"beta"_s),
                                           channelVector(u"mean"_s), channelVector(u"var"_s)});
        const QString activation = textOf(m_attributes.value("activation_type"_L1));
        if (!activation.isEmpty() && activation != u"relu")
            throw Unsupported(u"its activation %1 is not understood"_s.arg(printable(elided(activation, 60))));
        return activation.isEmpty() ? x : unary(program::Unary::Relu, x);
    }

    /// The operator's first result.
    Expr relay(const QString& op, const Exprs& operands, bool takesTuple = false)
    {
        const Index tuple = m_builder.tupleOf(operands);
        const std::vector<Index> terms =
            takesTuple ? std::vector{tuple} : m_builder.program().terms[tuple].as<program::Term::Tuple>()->fields;
        const program::Lifting lifting = m_operators.map<program::Lifting>(kTvmLiftingColumn).get(op, {});
        if (!lifting.lift)
            throw Unsupported(u"irscope does not know what %1 computes"_s.arg(op));
        const Index result = liftCall(lifting, LayerCall(m_builder, op, terms, m_attributes));
        return {m_builder, m_builder.program().valuesIn(result).front()};
    }

    const RegionDocument::ConstantUse* useOf(const QString& role) const
    {
        const auto& uses = m_document.constantUses();
        auto use = std::ranges::lower_bound(uses, m_position, {}, &RegionDocument::ConstantUse::kernel);
        for (; use != uses.end() && use->kernel == m_position; ++use) {
            if (use->role == role)
                return &*use;
        }
        return nullptr;
    }

    bool hasConstant(const QString& role) const { return useOf(role) != nullptr; }
    Expr channelVector(const QString& role) { return flatten(constant(role)); }

    /// One that is missing is opaque, so that its layer still has a cost.
    Expr constant(const QString& role)
    {
        const RegionDocument::ConstantUse* use = useOf(role);
        require(use != nullptr, "it names no %1 constant", role);
        const program::Type stated = programTypeOf(use->type.value_or(ValueType()));
        if (std::shared_ptr<const Tensor> tensor = m_document.tensorOf(*use)) {
            const Expr stored = m_builder.add(program::Constant{std::move(tensor)});
            m_builder.program().values[stored.value()].name = use->name;
            return stated.isKnown() ? reshape(stored, stated.shape) : stored;
        }
        const QString file = printable(m_document.constsFileName());
        const QString reason =
            m_document.hasConsts()
                ? u"%1 does not hold %2 as the layer describes it"_s.arg(file, printable(use->nameInConsts))
                : u"its file, %1, is missing"_s.arg(file);
        if (!stated.isKnown())
            throw Unsupported(u"its %1 constant is not known: %2"_s.arg(role, reason));
        return m_builder.addOpaque(u"a constant"_s, reason, {}, {stated}).front();
    }

    const RegionDocument& m_document;
    const NodeList& m_nodes;
    const OperatorRegistry& m_operators;
    program::Builder m_builder;
    std::vector<Index> m_values; ///< by entry

    // Of the node that is being lifted.
    Index m_position = kNone;
    QJsonObject m_attributes;
    program::Types m_types;
};

} // namespace
} // namespace marvell

program::Program liftMarvellRegion(const SourceDocument& document, const OperatorRegistry& operators,
                                   const program::ShapeOverrides& overrides, Progress& progress)
{
    const auto* region = dynamic_cast<const RegionDocument*>(&document);
    if (!region)
        throw Failure(u"this file says how regions are joined, and computes nothing itself; their nodes files do"_s);
    if (!overrides.isEmpty())
        throw Failure(u"the shapes of a Marvell layer graph cannot be set, since each layer states its own"_s);
    for (const Diagnostic& problem : document.structuralProblems(progress)) {
        if (problem.severity == Severity::Error)
            throw Failure(problem.place, problem.message, problem.record);
    }
    return marvell::RegionLifter(*region, operators).lift(progress);
}

} // namespace irscope

#include "model/formats/onnx/lifter.h"

#include "model/formats/onnx/liftings/known_elements.h"
#include "model/formats/onnx/liftings/onnx_call.h"
#include "model/formats/onnx/liftings/onnx_liftings.h"
#include "model/formats/onnx/linked_model.h"
#include "model/formats/onnx/message_values.h"
#include "model/formats/onnx/onnx_document.h"

#include <QScopeGuard>
#include <QScopedValueRollback>

namespace irscope::onnx_format {
namespace {

using program::Dim;
using program::Expr;
using program::Exprs;
using program::Type;

/// A function is lifted once for each call.
constexpr std::size_t kStepsPerNode = 16;
constexpr std::size_t kFreeLiftingSteps = 1'000'000;
constexpr int kDeepestBody = 100;
constexpr std::size_t kMostLiftingProblems = 200;

/// By name, with references to those of the calling function resolved.
using Attributes = std::vector<std::pair<std::string_view, const onnx::AttributeProto*>>;

const onnx::AttributeProto* attributeNamed(const Attributes& attributes, std::string_view name)
{
    const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
    return found == attributes.end() ? nullptr : found->second;
}

class ModelLifter {
public:
    ModelLifter(const OnnxDocument& document, const OperatorRegistry& operators, Progress& progress)
        : m_document(document)
        , m_model(document.linked())
        , m_liftings(operators.map<program::Lifting>(kLiftingColumn))
        , m_progress(progress)
        , m_program(m_builder.program())
        , m_knownElements(m_builder)
        , m_lifted(m_model.values.size(), kNone)
        , m_isEntered(m_model.bodies.size())
    {
    }

    program::Program lift(const program::ShapeOverrides& overrides) &&
    {
        m_progress.beginStage(u"Lifting the ONNX graph"_s);
        const LinkedBody& main = m_model.bodies.front();
        m_function = m_builder.addFunction(main.name, main.record);
        m_builder.setResults(m_function, liftBody(0, addInputs(main, overrides)));
        return std::move(m_builder).finish();
    }

private:
    class NodeCall final : public onnx_liftings::OnnxCall {
    public:
        NodeCall(ModelLifter& lifter, const LinkedNode& node, std::span<const Index> operandTerms)
            : OnnxCall(lifter.m_builder, node.op, operandTerms)
            , m_lifter(lifter)
            , m_node(node)
            , m_attributes(lifter.attributesOf(node))
        {
        }

        AttributeValue attribute(std::string_view attributeName) const override
        {
            if (const onnx::AttributeProto* given = attributeNamed(m_attributes, attributeName)) {
                m_read.insert(given);
                return attributeValueOf(*given, m_lifter.m_document);
            }
            const auto known = m_node.version->attributes.find(attributeName);
            return known == m_node.version->attributes.end() ? AttributeValue() : known->second;
        }
        std::int64_t version() const override { return m_node.version->since; }
        std::int64_t opset() const override { return m_node.opset; }
        bool hasOperand(std::size_t position) const override { return position < size() && terms()[position] != kNone; }
        std::size_t resultCount() const override { return m_node.results.count; }
        std::optional<program::Shape> knownElements(Expr tensor) const override
        {
            return m_lifter.m_knownElements.of(tensor);
        }

        program::Types subgraphInputs(std::string_view attributeName) const override
        {
            program::Types types;
            for (const Index input : m_lifter.m_model.bodies[subgraph(attributeName)].inputs)
                types.push_back(m_lifter.declaredType(input));
            return types;
        }

        Exprs liftSubgraph(std::string_view attributeName, const Exprs& arguments) const override
        {
            const Index body = subgraph(attributeName);
            const std::vector<Index>& inputs = m_lifter.m_model.bodies[body].inputs;
            program::require(inputs.size() == arguments.size(), "its %1 takes %2 inputs, and is given %3",
                             printable(attributeName), inputs.size(), arguments.size());
            std::vector<Index> values(arguments.size());
            std::ranges::transform(arguments, values.begin(), &Expr::value);
            Exprs results = m_lifter.exprsOf(m_lifter.liftBody(body, values));
            builder().beginNode(m_node.record, {});
            return results;
        }

        void requireAllRead() const
        {
            for (const auto& [attributeName, given] : m_attributes) {
                // The first opset's hint for working in place changes no result.
                const bool isHint = attributeName == "consumed_inputs" || attributeName.starts_with("__");
                if (!m_read.contains(given) && !given->has_g() && !isHint)
                    throw program::Unsupported(u"irscope does not follow its attribute "_s + quotedName(attributeName));
            }
        }

    private:
        Index subgraph(std::string_view attributeName) const
        {
            const auto found = std::ranges::find(m_node.subgraphs, attributeName, &LinkedNode::Subgraph::attribute);
            if (found == m_node.subgraphs.end())
                throw program::Unsupported(u"its %1 is not a graph of its own"_s.arg(printable(attributeName)));
            return found->body;
        }

        ModelLifter& m_lifter;
        const LinkedNode& m_node;
        Attributes m_attributes;
        mutable std::set<const onnx::AttributeProto*> m_read;
    };

    Exprs exprsOf(const std::vector<Index>& values)
    {
        Exprs tensors(values.size());
        std::ranges::transform(values, tensors.begin(), [&](Index value) { return Expr(m_builder, value); });
        return tensors;
    }

    ValueType storedType(Index value) const
    {
        const LinkedValue& linked = m_model.values[value];
        if (linked.tensor)
            return ValueType::of(headerOf(*linked.tensor));
        return linked.sparse ? valueTypeOf(*linked.sparse) : linked.type ? valueTypeOf(*linked.type) : ValueType();
    }

    /// A name stands for the size that the user has set. One that no input has says nothing.
    Type typeOf(const ValueType& stored) const
    {
        const DType dtype = DType::parse(stored.dtype);
        if (stored.kind != ValueType::Kind::Tensor || !dtype.isKnown())
            return {};
        if (!stored.shape || std::ssize(*stored.shape) > program::Builder::kHighestRank)
            return {dtype, {}, false};
        Type type{dtype};
        for (const Extent& extent : *stored.shape)
            type.shape.push_back(extent.size >= 0 ? Dim(extent.size) : m_symbols.value(extent.symbol, Dim::unknown()));
        return type;
    }

    /// The file's extents no longer hold once the user has changed an input's.
    Type declaredType(Index value) const
    {
        Type type = typeOf(storedType(value));
        if (m_program.isReshaped && !m_model.values[value].tensor)
            std::ranges::fill(type.shape, Dim::unknown());
        return type;
    }

    void bindSymbols(const LinkedBody& main, const program::ShapeOverrides& overrides)
    {
        QMap<QString, program::Ints> unused = overrides.shapes;
        for (const Index input : main.inputs) {
            const program::Ints given = unused.take(decodedText(*m_model.values[input].name));
            const std::vector<Extent> extents = storedType(input).shape.value_or(std::vector<Extent>());
            for (std::size_t axis = 0; axis < extents.size(); ++axis) {
                const QString& symbol = extents[axis].symbol;
                if (symbol.isEmpty())
                    continue;
                if (!m_symbols.contains(symbol)) {
                    m_program.symbols << symbol;
                    m_symbols.insert(symbol, overrides.dims.contains(symbol) ? Dim(overrides.dims[symbol])
                                                                             : Dim::symbol(symbol));
                }
                if (given.size() == extents.size() && !m_symbols[symbol].isStatic())
                    m_symbols[symbol] = given[axis];
            }
        }
        if (!unused.isEmpty())
            throw Failure(u"the model has no input named \"%1\""_s.arg(printable(unused.firstKey())));
        for (auto dim = overrides.dims.begin(); dim != overrides.dims.end(); ++dim) {
            if (!m_symbols.contains(dim.key()))
                throw Failure(u"the model has no size named \"%1\""_s.arg(printable(dim.key())));
        }
    }

    std::vector<Index> addInputs(const LinkedBody& main, const program::ShapeOverrides& overrides)
    {
        bindSymbols(main, overrides);
        std::vector<Index> arguments;
        for (const Index input : main.inputs) {
            const QString name = decodedText(*m_model.values[input].name);
            const ValueType stored = storedType(input);
            Type type = typeOf(stored);
            if (overrides.shapes.contains(name) && type.dtype.isKnown()) {
                const Type given{type.dtype, program::shapeOf(overrides.shapes[name])};
                m_program.isReshaped = m_program.isReshaped || !mayEqual(given, type);
                type = given;
            }
            const Index record = m_model.values[input].record;
            // What is no tensor of numbers gets a stand-in, so that nobody is asked to give it a shape.
            Index value = m_builder.addArgument(type.dtype.isKnown() ? type : Type{DType::Bool}, name, record).value();
            if (!type.dtype.isKnown()) {
                m_builder.beginNode(record, {});
                const QString reason =
                    u"it is %1, and irscope computes only with tensors of numbers"_s.arg(stored.text());
                value = m_builder.addOpaque(u"the input "_s + name, reason, {&value, 1}, {Type()}).front().value();
            }
            arguments.push_back(value);
        }
        return arguments;
    }

    void define(Index value, Index lifted)
    {
        m_lifted[value] = lifted;
        if (lifted != kNone && m_program.values[lifted].name.isEmpty())
            m_program.values[lifted].name = decodedText(*m_model.values[value].name);
    }

    /// An initializer is added where it is first used, so that a run holds it no longer than it must, but outside any
    /// loop.
    Index read(Index value)
    {
        if (value == kNone)
            return kNone;
        const LinkedValue& linked = m_model.values[value];
        if (m_lifted[value] != kNone || !(linked.tensor || linked.sparse))
            return m_lifted[value];
        const Index region = m_builder.region();
        m_builder.setRegion(m_function);
        m_builder.beginNode(linked.record, {});
        Expr constant;
        try {
            AttributeValue elements = linked.sparse ? attributeValueOf(*linked.sparse, m_document) : AttributeValue();
            if (std::shared_ptr<const Tensor> tensor = linked.tensor ? m_document.tensorOf(*linked.tensor) : nullptr)
                elements.value = std::move(tensor);
            constant = onnx_liftings::constantFrom(m_builder, elements);
        } catch (const Failure& failure) {
            constant = m_builder.addOpaque(u"an initializer"_s, failure.diagnostic().message, {}, {declaredType(value)})
                           .front();
        }
        m_builder.endNode(m_builder.termOf(constant));
        m_builder.setRegion(region);
        define(value, constant.value());
        return constant.value();
    }

    /// An argument is kNone if a call leaves it out.
    std::vector<Index> liftBody(Index index, const std::vector<Index>& arguments)
    {
        const LinkedBody& body = m_model.bodies[index];
        for (std::size_t position = 0; position < body.inputs.size(); ++position) {
            define(body.inputs[position], position < arguments.size() ? arguments[position] : kNone);
            if (const Index value = m_lifted[body.inputs[position]]; value != kNone) {
                m_builder.beginNode(m_model.values[body.inputs[position]].record, {});
                m_builder.endNode(m_builder.termOf({m_builder, value}));
            }
        }
        for (const Index node : body.nodes) {
            m_progress.report(std::min(m_steps, m_model.nodes.size()), m_model.nodes.size());
            if (++m_steps > m_model.nodes.size() * kStepsPerNode + kFreeLiftingSteps)
                throw TooLarge(u"the model calls its functions so often that the program is too large"_s);
            liftNode(m_model.nodes[node]);
        }
        std::vector<Index> results;
        results.reserve(body.outputs.size());
        for (const LinkedBody::Output& output : body.outputs) {
            results.push_back(read(output.value));
            program::require(results.back() != kNone, "the output %1 is an input that was left out",
                             quotedName(*output.name));
        }
        return results;
    }

    Attributes attributesOf(const LinkedNode& node) const
    {
        Attributes attributes;
        for (const onnx::AttributeProto& own : node.message->attribute()) {
            const onnx::AttributeProto* meant =
                own.ref_attr_name().empty() ? &own : attributeNamed(m_callerAttributes, own.ref_attr_name());
            if (meant)
                attributes.emplace_back(own.name(), meant);
        }
        return attributes;
    }

    std::vector<Index> inlineCall(const LinkedNode& node, const std::vector<Index>& operands)
    {
        const LinkedBody& callee = m_model.bodies[node.callee];
        if (m_isEntered[node.callee])
            throw program::Unsupported(u"the function calls itself"_s);
        program::require(operands.size() <= callee.inputs.size() && node.results.count <= callee.outputs.size(),
                         "the function has %1 inputs and %2 outputs", callee.inputs.size(), callee.outputs.size());
        Attributes attributes = attributesOf(node);
        for (const onnx::AttributeProto& fallback : callee.defaults)
            attributes.emplace_back(fallback.name(), &fallback);
        std::swap(m_callerAttributes, attributes);
        m_isEntered[node.callee] = true;
        const auto leave = qScopeGuard([&] {
            m_isEntered[node.callee] = false;
            std::swap(m_callerAttributes, attributes);
        });
        std::vector<Index> results = liftBody(node.callee, operands);
        m_builder.beginNode(node.record, {});
        return results;
    }

    std::vector<Index> liftOperator(const LinkedNode& node, const std::vector<Index>& operands)
    {
        if (const QString fault = node.signatureFault(); !fault.isEmpty())
            throw program::Unsupported(fault);
        if (node.isStandard && node.opset > newestOpset())
            throw program::Unsupported(
                u"opset %1 is newer than %2, the newest that irscope knows"_s.arg(node.opset).arg(newestOpset()));
        const program::Lifting lifting = node.version ? m_liftings.get(node.op, {}) : program::Lifting();
        if (!lifting.lift)
            throw program::Unsupported(u"irscope does not know what it computes"_s);
        std::vector<Index> terms(operands.size());
        std::ranges::transform(operands, terms.begin(), [&](Index value) {
            return value == kNone ? kNone : m_builder.termOf({m_builder, value});
        });
        const NodeCall call(*this, node, terms);
        std::vector<Index> results = m_program.valuesIn(program::liftCall(lifting, call));
        call.requireAllRead();
        if (results.size() < node.results.count)
            throw program::Unsupported(
                u"irscope computes %1 of its %2 outputs"_s.arg(results.size()).arg(node.results.count));
        return results;
    }

    void report(Severity severity, const LinkedNode& node, const QString& cause)
    {
        const bool isNew = std::ranges::count(m_program.problems, node.record, &Diagnostic::record) == 0;
        // An error is never dropped for the sake of notes, since it is what stops a run.
        if (isNew && m_problemCounts[severity]++ < kMostLiftingProblems)
            m_program.problems.push_back({severity, elided(printable(node.op), 200), cause, node.record});
    }

    /// The regions from `first` on that no operation from `firstOperation` on holds.
    std::vector<Index> looseRegions(Index first, Index firstOperation) const
    {
        std::set<Index> loose;
        for (Index region = first; region < m_program.regions.size(); ++region)
            loose.insert(region);
        for (Index operation = firstOperation; operation < m_program.operations.size(); ++operation) {
            for (const Index region : m_program.operations[operation].regions)
                loose.erase(region);
        }
        return {loose.begin(), loose.end()};
    }

    std::vector<Index> addOpaque(const LinkedNode& node, std::vector<Index> operands, const QString& reason,
                                 std::vector<Index> regions)
    {
        program::Types types(node.results.count);
        for (Index result = 0; result < node.results.count; ++result)
            types[result] = declaredType(node.results.first + result);
        const bool stopsTypes = !std::ranges::all_of(types, &Type::isKnown);
        if (stopsTypes && !reason.isEmpty() && m_noted.insert({node.op, reason}).second)
            report(Severity::Note, node, u"the types that follow it are not inferred: "_s + reason);
        std::erase(operands, kNone);
        m_builder.beginNode(node.record, {});
        std::vector<Index> results;
        for (const Expr& result : m_builder.addOpaque(node.op, reason, operands, std::move(types), std::move(regions)))
            results.push_back(result.value());
        return results;
    }

    void liftNode(const LinkedNode& node)
    {
        std::vector<Index> operands(node.operands.size());
        std::ranges::transform(node.operands, operands.begin(), [&](Index value) { return read(value); });
        const Index region = m_builder.region();
        const auto firstRegion = static_cast<Index>(m_program.regions.size());
        const auto firstOperation = static_cast<Index>(m_program.operations.size());
        m_builder.beginNode(node.record, {});
        std::vector<Index> results;
        const QScopedValueRollback deeper(m_depth, m_depth + 1);
        try {
            if (m_depth > kDeepestBody)
                throw program::Unsupported(u"functions and subgraphs nest more than %1 deep"_s.arg(kDeepestBody));
            results = node.callee == kNone ? liftOperator(node, operands) : inlineCall(node, operands);
        } catch (const TooLarge&) {
            throw;
        } catch (const Failure& failure) {
            if (dynamic_cast<const program::TypeError*>(&failure))
                report(Severity::Error, node, failure.diagnostic().message);
            m_builder.setRegion(region);
            results =
                addOpaque(node, operands, failure.diagnostic().message, looseRegions(firstRegion, firstOperation));
        }
        results.resize(node.results.count);
        for (Index result = 0; result < node.results.count; ++result) {
            define(node.results.first + result, results[result]);
            const Type& inferred = m_program.values[results[result]].type;
            if (const Type declared = declaredType(node.results.first + result); !mayEqual(inferred, declared))
                report(Severity::Warning, node,
                       u"it gives %1, but the file declares %2"_s.arg(inferred.text(), declared.text()));
        }
        const Exprs tensors = exprsOf(results);
        m_builder.endNode(tensors.size() == 1 ? m_builder.termOf(tensors.front()) : m_builder.tupleOf(tensors));
        m_program.origins.back().operations = {firstOperation,
                                               static_cast<Index>(m_program.operations.size()) - firstOperation};
    }

    /// Ends the whole lifting, where any other Failure only makes a node opaque.
    struct TooLarge : Failure {
        using Failure::Failure;
    };

    const OnnxDocument& m_document;
    const LinkedModel& m_model;
    AttributeMap<program::Lifting> m_liftings;
    Progress& m_progress;
    program::Builder m_builder;
    program::Program& m_program;
    onnx_liftings::KnownElements m_knownElements;
    Index m_function = kNone;
    std::vector<Index> m_lifted;   ///< by the model's value, what it last became
    std::vector<bool> m_isEntered; ///< by body
    QHash<QString, Dim> m_symbols;
    Attributes m_callerAttributes;
    std::map<Severity, std::size_t> m_problemCounts;
    std::set<std::pair<QString, QString>> m_noted;
    std::size_t m_steps = 0;
    int m_depth = 0;
};

} // namespace

program::Program liftModel(const SourceDocument& document, const OperatorRegistry& operators,
                           const program::ShapeOverrides& overrides, Progress& progress)
{
    const auto& model = static_cast<const OnnxDocument&>(document);
    if (const std::vector<Diagnostic>& damage = model.linked().damage; !damage.empty())
        throw Failure(damage.front().place, damage.front().message, damage.front().record);
    return ModelLifter(model, operators, progress).lift(overrides);
}

} // namespace irscope::onnx_format

#include "model/formats/onnx/export/lowering.h"

#include "model/formats/onnx/export/rules.h"
#include "model/passes/passes.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/pooling.h"

namespace irscope::onnx_export {
namespace {

/// Protobuf reads messages to a depth of 100, and a subgraph takes three.
constexpr int kDeepestSubgraph = 30;

const Rules& allRules()
{
    static const Rules rules = [] {
        Rules made;
        for (const auto add : {addElementwiseRules, addIntegerRules, addMovementRules, addReductionRules,
                               addLinearRules, addPoolingRules, addImageRules, addControlRules})
            add(made);
        return made;
    }();
    return rules;
}

void requireCarriers(const Program& program, const std::vector<Index>& values)
{
    for (const Index value : values) {
        if (const DType dtype = program.values[value].type.dtype; !carrierOf(dtype).isKnown())
            throw Unsupported(u"opset %1 has no %2"_s.arg(kOpset).arg(dtype.name()));
    }
}

} // namespace

Builder& Site::builder() const
{
    return m_lowering.builder();
}

Exprs Site::operands() const
{
    Exprs all;
    all.reserve(m_operation.operands.size());
    for (const Index value : m_operation.operands)
        all.emplace_back(builder(), value);
    return all;
}

Bounds Site::boundsOf(Expr tensor) const
{
    return m_lowering.bounds().of(tensor.value());
}

std::optional<double> Site::numberIn(Expr tensor) const
{
    const Array elements = productOf(tensor.shape()) == 1 ? m_lowering.folder().elementsOf(tensor.value()) : Array();
    return elements.isNull() ? std::nullopt : std::optional(elements.realAt(0));
}

Site Site::producerOf(Expr tensor) const
{
    const Program& program = builder().program();
    return {m_lowering, program.operations[program.values[tensor.value()].producer]};
}

Expr Site::computedIn(DType dtype) const
{
    Exprs converted = operands();
    for (Expr& operand : converted)
        operand = cast(operand, dtype);
    return cast(builder().addOperation(m_operation.op, converted).front(), type().dtype);
}

Lowering::Lowering(Program program, NanRule nanRule, Progress& progress)
    : m_program(m_builder.program() = std::move(program))
    , m_nanRule(nanRule)
    , m_progress(progress)
    , m_folder(m_program, progress)
    , m_bounds(m_program, m_folder)
{
}

void Lowering::survey()
{
    m_useCounts = passes::useCounts(m_program);
    m_regionOfValue.assign(m_program.values.size(), kNone);
    for (const Index region : passes::regionsOfEntry(m_program)) {
        for (const Index index : m_program.regions[region].operations) {
            const Operation& operation = m_program.operations[index];
            for (const Index value : operation.results)
                m_regionOfValue[value] = region;
            if (!operation.op->as<Pool>() && !operation.op->as<AdaptivePool>())
                continue;
            for (Index value = operation.operands[0]; !m_pooled.contains(value);) {
                m_pooled.insert(value);
                const Expr tensor(m_builder, value);
                if (producerAs<Transpose>(tensor) || producerAs<Cast>(tensor) || producerAs<Assume>(tensor))
                    value = passes::operandOf(m_program, value);
            }
        }
    }
}

bool Lowering::isOnlyUse(Expr tensor, const Site& site) const
{
    const Index result = site.operation().results[0];
    return std::max(tensor.value(), result) < m_useCounts.size() && m_useCounts[tensor.value()] == 1
           && m_regionOfValue[tensor.value()] == m_regionOfValue[result];
}

void Lowering::mergeInto(Expr tensor)
{
    const Index record = m_program.operations[m_program.values[tensor.value()].producer].record;
    if (record != m_record)
        m_result.mergedInto.insert(std::exchange(m_record, record), record);
}

Index Lowering::addRegion(const Types& arguments, const std::function<Exprs(const Exprs&)>& fill)
{
    Region region;
    Exprs tensors;
    for (const Type& type : arguments) {
        region.arguments.push_back(static_cast<Index>(m_program.values.size()));
        tensors.emplace_back(m_builder, region.arguments.back());
        m_program.values.push_back({type});
    }
    auto operation = static_cast<Index>(m_program.operations.size());
    for (const Expr& result : fill(tensors))
        region.results.push_back(result.value());
    for (; operation < m_program.operations.size(); ++operation) {
        if (!m_nested.contains(operation))
            region.operations.push_back(operation);
        m_nested.insert(operation);
    }
    m_program.regions.push_back(std::move(region));
    return static_cast<Index>(m_program.regions.size() - 1);
}

void Lowering::lowerRegion(Index index)
{
    Region& region = m_program.regions[index];
    const SizeScope outerSizes = m_sizes;
    std::vector<Index> outerPlaced = std::exchange(m_placed, {});
    for (const Index argument : region.arguments)
        m_sizes.addShapeOf({m_builder, argument});
    for (std::size_t position = 0; position < region.operations.size(); ++position) {
        m_depth == 0 ? m_progress.report(position, region.operations.size()) : m_progress.poll();
        lowerOperation(region.operations[position]);
    }
    for (Index& result : region.results)
        result = resolved(result);
    region.operations = std::exchange(m_placed, std::move(outerPlaced));
    m_sizes = outerSizes;
}

void Lowering::placeNode(Index index)
{
    Operation& operation = m_program.operations[index];
    if (!operation.regions.empty() && m_depth == kDeepestSubgraph)
        throw Unsupported(u"branches and loops nest more than %1 deep, which protobuf does not read"_s.arg(m_depth));
    for (Index& operand : operation.operands)
        operand = resolved(operand);
    ++m_depth;
    for (const Index region : operation.regions)
        lowerRegion(region);
    --m_depth;
    m_placed.push_back(index);
}

void Lowering::applyRule(const Operation& operation)
{
    requireCarriers(m_program, operation.operands);
    requireCarriers(m_program, operation.results);
    const Rules::Rule* rule = allRules().find(*operation.op);
    if (!rule)
        throw Unsupported(u"ONNX has no operator for "_s + operation.op->name());
    const auto first = static_cast<Index>(m_program.operations.size());
    m_record = operation.record;
    const Exprs results = (*rule)(Site(*this, operation));
    const auto last = static_cast<Index>(m_program.operations.size());
    for (Index added = first; added < last; ++added)
        m_program.operations[added].record = m_record;
    for (Index added = first; added < last; ++added) {
        if (!m_nested.contains(added))
            lowerOperation(added);
    }
    m_aliases.resize(m_program.values.size(), kNone);
    for (std::size_t position = 0; position < results.size(); ++position) {
        const Index own = operation.results[position];
        const Index made = m_aliases[own] = resolved(results[position].value());
        if (m_program.values[made].name.isEmpty() && m_program.values[made].producer != kNone)
            m_program.values[made].name = m_program.values[own].name;
    }
}

void Lowering::lowerOperation(Index index)
{
    Operation& operation = m_program.operations[index];
    try {
        if (operation.op->as<OnnxNode>())
            return placeNode(index);
        // Kernels differ on tensors without elements.
        if (operation.results.size() == 1 && operation.regions.empty()) {
            const Type& type = m_program.values[operation.results[0]].type;
            if (const auto shape = productOf(type.shape) == 0 ? sizesOf(type.shape) : std::nullopt)
                operation = {
                    passes::operatorOf(Literal{{type.dtype, *shape}}), {}, operation.results, {}, operation.record};
        }
        const bool isConstant = m_folder.fold(index);
        m_bounds.add(operation);
        if (isConstant)
            return m_placed.push_back(index);
        applyRule(operation);
    } catch (const Failure& failure) {
        m_result.refusals.emplace_back(operation.record, failure.diagnostic().message);
    }
    for (const Index result : operation.results)
        m_sizes.addShapeOf({m_builder, result});
}

LoweredProgram Lowering::run() &&
{
    survey();
    for (const Index result : m_program.entry().results)
        m_result.resultTypes.push_back(m_program.values[result].type);
    lowerRegion(m_program.functions.front());
    // The builder makes a symbol only for a formula that it gives up, and would number it as one of the source's.
    if (m_builder.newSymbol() != Dim::anonymous(0))
        m_result.refusals.emplace_back(kNone, u"the formula of a symbolic size grows too long"_s);
    if (m_result.refusals.empty())
        passes::removeDeadCode(m_program, passes::SizeDefinitions::Drop);
    m_result.program = std::move(m_program);
    return std::move(m_result);
}

LoweredProgram lower(const Program& source, NanRule nanRule, Progress& progress)
{
    // The terms and origins are not needed.
    Program copy{source.values, source.operations, source.regions, source.functions};
    return Lowering(passes::simplified(std::move(copy), progress), nanRule, progress).run();
}

} // namespace irscope::onnx_export

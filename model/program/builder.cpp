#include "model/program/builder.h"

#include "model/core/scope_tree.h"
#include "model/program/ops/control.h"

#include <QVarLengthArray>

#include <algorithm>

namespace irscope::program {
namespace {

constexpr int kDeepestTuple = 64;
constexpr std::size_t kLargestTuple = 1'000'000;
/// Enough for a shape, or a scale for each channel.
constexpr std::int64_t kLargestFoldedTensor = 1 << 16;

void requireCondition(const Type& type)
{
    require(type.dtype == DType::Bool && mayEqual(productOf(type.shape), 1), "the condition is %1, not one boolean",
            type);
}

} // namespace

std::vector<Index> valuesOf(const Exprs& tensors)
{
    std::vector<Index> values(tensors.size());
    std::ranges::transform(tensors, values.begin(), &Expr::value);
    return values;
}

Index Builder::addFunction(const QString& name, Index record)
{
    m_program.functions.push_back(addRegion(record));
    m_program.regions.back().name = name;
    return m_region;
}

Index Builder::addRegion(Index record)
{
    m_program.regions.push_back({.record = record});
    return m_region = static_cast<Index>(m_program.regions.size() - 1);
}

Type Builder::withSymbols(Type type)
{
    for (Dim& extent : type.shape) {
        if (extent.isUnknown())
            extent = newSymbol();
    }
    return type;
}

Index Builder::addValue(Type type, Index producer)
{
    m_program.values.push_back({withSymbols(std::move(type)), producer});
    return static_cast<Index>(m_program.values.size() - 1);
}

Expr Builder::addArgument(Type type, const QString& name, Index record)
{
    const Index value = addValue(std::move(type), kNone);
    m_program.values[value].name = name;
    m_program.values[value].record = record;
    m_program.regions[m_region].arguments.push_back(value);
    return {*this, value};
}

void Builder::beginNode(Index record, std::span<const Index> uses)
{
    m_nodes.push_back({record, m_region, static_cast<Index>(m_program.operations.size()),
                       static_cast<Index>(m_program.values.size()), static_cast<Index>(m_uses.size())});
    m_uses.insert(m_uses.end(), uses.begin(), uses.end());
}

void Builder::abandonNode()
{
    const Node& node = m_nodes.back();
    for (Index value = node.firstValue; value < m_program.values.size(); ++value)
        m_constants.remove(value);
    m_program.operations.resize(node.firstOperation);
    m_nodeOfOperation.resize(node.firstOperation);
    m_program.values.resize(node.firstValue);
}

void Builder::endNode(Index term)
{
    const Node& node = m_nodes.back();
    const auto count = static_cast<Index>(m_program.operations.size() - node.firstOperation);
    m_program.origins.push_back({node.record, term, {node.firstOperation, count}});
}

Exprs Builder::append(std::shared_ptr<const Operator> op, std::vector<Index> operands, Types types,
                      std::vector<Index> regions)
{
    if (m_nodes.empty() || m_nodes.back().region != m_region)
        beginNode(m_nodes.empty() ? kNone : m_nodes.back().record, {});
    const auto operation = static_cast<Index>(m_program.operations.size());
    Exprs results;
    results.reserve(types.size());
    for (Type& type : types)
        results.emplace_back(*this, addValue(std::move(type), operation));
    m_program.operations.push_back(
        {std::move(op), std::move(operands), valuesOf(results), std::move(regions), m_nodes.back().record});
    m_nodeOfOperation.push_back(static_cast<Index>(m_nodes.size() - 1));
    return results;
}

Exprs Builder::addOperation(std::shared_ptr<const Operator> op, const Exprs& operands)
{
    QVarLengthArray<const Type*, 8> operandTypes;
    for (const Expr& operand : operands)
        operandTypes.push_back(&operand.type());
    Types types = op->resultTypes(OperandTypes({operandTypes.data(), operands.size()}));
    for (const Type& type : types) {
        if (!type.dtype.isKnown() || type.rank() > kHighestRank)
            throw Unsupported(u"its result has an unknown dtype, or more than %1 axes"_s.arg(kHighestRank));
        for (const Dim& extent : type.shape)
            require(mayReach(extent, 0), "the result would have the shape %1", type.shape);
    }
    return append(std::move(op), valuesOf(operands), std::move(types));
}

Exprs Builder::addIf(Expr condition, Index thenRegion, Index elseRegion)
{
    requireCondition(condition.type());
    const std::vector<Index>& first = m_program.regions[thenRegion].results;
    const std::vector<Index>& second = m_program.regions[elseRegion].results;
    require(first.size() == second.size(), "the branches give %1 and %2 tensors", first.size(), second.size());
    Types types;
    for (std::size_t result = 0; result < first.size(); ++result) {
        Type& type = types.emplace_back(m_program.values[first[result]].type);
        const Type& other = m_program.values[second[result]].type;
        if (!type.isKnown() || !other.isKnown()) {
            type = type.isKnown() ? other : type;
            continue;
        }
        require(type.dtype == other.dtype && type.rank() == other.rank(), "the branches give %1 and %2", type, other);
        for (std::int64_t axis = 0; axis < type.rank(); ++axis) {
            if (type.shape[axis] != other.shape[axis])
                type.shape[axis] = Dim::unknown();
        }
    }
    return append(std::make_shared<const CoreOperator<If>>(If()), {condition.value()}, std::move(types),
                  {thenRegion, elseRegion});
}

Exprs Builder::addWhile(const Exprs& initial, Index conditionRegion, Index bodyRegion)
{
    const Region& condition = m_program.regions[conditionRegion];
    const Region& body = m_program.regions[bodyRegion];
    require(condition.results.size() == 1, "the condition must give one boolean");
    requireCondition(m_program.values[condition.results.front()].type);
    const auto fits = [&](const Expr& start, Index value) {
        return mayEqual(start.type(), m_program.values[value].type);
    };
    for (const std::vector<Index>* values : {&condition.arguments, &body.arguments, &body.results})
        require(std::ranges::equal(initial, *values, fits), "the loop's values change their number or their types");
    Types types;
    for (const Index argument : body.arguments)
        types.push_back(m_program.values[argument].type);
    return append(std::make_shared<const CoreOperator<While>>(While()), valuesOf(initial), std::move(types),
                  {conditionRegion, bodyRegion});
}

Exprs Builder::addOpaque(const QString& name, const QString& reason, std::span<const Index> operands, Types resultTypes,
                         std::vector<Index> regions)
{
    return append(std::make_shared<const CoreOperator<Opaque>>(Opaque{{}, name, reason}),
                  {operands.begin(), operands.end()}, std::move(resultTypes), std::move(regions));
}

Expr Builder::addResult(Type type)
{
    const Index value = addValue(std::move(type), static_cast<Index>(m_program.operations.size() - 1));
    m_program.operations.back().results.push_back(value);
    return {*this, value};
}

void Builder::setType(Expr argument, Type type)
{
    m_program.values[argument.value()].type = withSymbols(std::move(type));
}

Array Builder::constantOf(Expr tensor)
{
    const auto isFoldable = [&](Index value) {
        const SsaValue& facts = m_program.values[value];
        return facts.producer != kNone && m_program.operations[facts.producer].regions.empty()
               && productOf(facts.type.shape).number().value_or(kLargestFoldedTensor) < kLargestFoldedTensor;
    };
    for (std::vector<Index> pending{tensor.value()}; !pending.empty();) {
        const Index value = pending.back();
        if (m_constants.contains(value) || !isFoldable(value)) {
            m_constants.insert(value, m_constants.value(value));
            pending.pop_back();
            continue;
        }
        const Operation& operation = m_program.operations[m_program.values[value].producer];
        const auto missing =
            std::ranges::find_if(operation.operands, [&](Index it) { return m_constants.value(it).isNull(); });
        if (missing != operation.operands.end()) {
            if (m_constants.contains(*missing))
                m_constants.insert(value, {});
            else
                pending.push_back(*missing);
            continue;
        }
        Arrays operands;
        for (const Index operand : operation.operands)
            operands.push_back(m_constants.value(operand));
        try {
            SymbolValues none;
            Progress progress;
            const Arrays results = evaluate(*operation.op, operands, none, progress);
            for (std::size_t result = 0; result < results.size(); ++result)
                m_constants.insert(operation.results[result], results[result]);
        } catch (const Failure&) {
            m_constants.insert(value, {}); // a run will say why
        }
    }
    return m_constants.value(tensor.value());
}

Index Builder::addTerm(Term term)
{
    m_program.terms.push_back(std::move(term));
    return static_cast<Index>(m_program.terms.size() - 1);
}

Index Builder::tupleOf(std::vector<Index> fields)
{
    Term::Tuple tuple{std::move(fields)};
    for (const Index field : tuple.fields) {
        const auto* inner = m_program.terms[field].as<Term::Tuple>();
        tuple.depth = std::max(tuple.depth, inner ? inner->depth + 1 : 1);
        tuple.size += inner ? inner->size : 1;
    }
    if (tuple.depth > kDeepestTuple || tuple.size > kLargestTuple)
        throw Unsupported(u"tuples nest more than %1 deep, or hold more than a million fields"_s.arg(kDeepestTuple));
    return addTerm({std::move(tuple)});
}

Index Builder::tupleOf(const Exprs& tensors)
{
    std::vector<Index> fields;
    fields.reserve(tensors.size());
    for (const Expr& tensor : tensors)
        fields.push_back(termOf(tensor));
    return tupleOf(std::move(fields));
}

void Builder::placeNodes()
{
    ScopeTree scopes;
    for (const Index function : m_program.functions)
        scopes.addRoot(function);
    std::vector<Index> usedIn(m_nodes.size(), kNone);
    const auto use = [&](std::span<const Index> values, Index region) {
        for (const Index value : values) {
            if (const Index producer = m_program.values[value].producer; producer != kNone) {
                Index& known = usedIn[m_nodeOfOperation[producer]];
                known = known == kNone ? region : scopes.around(known, region);
            }
        }
    };
    // Backwards, a node comes after its users and after the operation that holds its region.
    std::size_t operation = m_program.operations.size();
    std::size_t lastUse = m_uses.size();
    for (std::size_t index = m_nodes.size(); index-- > 0;) {
        Node& node = m_nodes[index];
        if (usedIn[index] != kNone)
            node.region = scopes.around(node.region, usedIn[index]);
        if (operation > node.firstOperation)
            use(std::span(m_uses).subspan(node.firstUse, lastUse - node.firstUse), node.region);
        lastUse = node.firstUse;
        for (; operation > node.firstOperation; --operation) {
            use(m_program.operations[operation - 1].operands, node.region);
            for (const Index inner : m_program.operations[operation - 1].regions) {
                scopes.add(inner, node.region);
                use(m_program.regions[inner].results, inner);
            }
        }
    }
}

Program Builder::finish() &&
{
    if (m_program.regions.size() > m_program.functions.size())
        placeNodes();
    for (Index operation = 0; operation < m_program.operations.size(); ++operation)
        m_program.regions[m_nodes[m_nodeOfOperation[operation]].region].operations.push_back(operation);
    return std::move(m_program);
}

} // namespace irscope::program

#include "model/passes/constant_values.h"

#include "model/passes/editing.h"
#include "model/program/ops/control.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/movement.h"

#include <algorithm>

namespace irscope::passes {

using namespace program;

ConstantValues::ConstantValues(const Program& program, std::span<const Index> assumed, Progress& progress)
    : m_program(program)
    , m_progress(progress)
    , m_knowledge(program.values.size(), Knowledge::Variable)
    , m_useCounts(useCounts(program))
{
    for (const Index value : assumed)
        m_knowledge[value] = Knowledge::Assumed;
    for (const Index index : program.entry().operations) {
        const Operation& operation = program.operations[index];
        const auto* sizes = operation.op->as<Sizes>();
        if (!operation.regions.empty() || operation.op->as<Opaque>() || (sizes && !sizesOf(sizes->extents)))
            continue;
        Knowledge least = Knowledge::Known;
        for (const Index operand : operation.operands)
            least = std::max(least, m_knowledge[operand]);
        for (const Index result : operation.results)
            m_knowledge[result] = sizesOf(program.values[result].type.shape) ? least : Knowledge::Variable;
    }
}

std::optional<double> ConstantValues::scalarOf(Index value)
{
    if (m_knowledge[value] != Knowledge::Known || productOf(m_program.values[value].type.shape) != 1)
        return std::nullopt;
    return elementsOf(value).realAt(0);
}

Array ConstantValues::elementsOf(Index value)
{
    if (m_knowledge[value] != Knowledge::Known)
        throw Failure(u"a weight has no value"_s);
    const auto handOver = [&](Index each) {
        return m_useCounts[each] > 1 ? m_arrays.value(each) : m_arrays.take(each);
    };
    for (std::vector<Index> pending{value}; !pending.empty();) {
        m_progress.poll();
        if (m_arrays.contains(pending.back())) {
            pending.pop_back();
            continue;
        }
        const Operation& operation = m_program.operations[m_program.values[pending.back()].producer];
        const std::size_t before = pending.size();
        std::ranges::copy_if(operation.operands, std::back_inserter(pending),
                             [&](Index operand) { return !m_arrays.contains(operand); });
        if (pending.size() > before)
            continue;
        Arrays operands;
        std::ranges::transform(operation.operands, std::back_inserter(operands), handOver);
        SymbolValues none;
        try {
            const Arrays results = evaluate(*operation.op, operands, none, m_progress);
            for (std::size_t position = 0; position < results.size(); ++position)
                m_arrays.insert(operation.results[position], results[position]);
        } catch (const Failure& failure) {
            throw Failure({}, u"a constant cannot be computed: "_s + failure.diagnostic().message, operation.record);
        }
    }
    return handOver(value);
}

Array ConstantValues::elementsOf(const TransposedValue& constant)
{
    const Array plain = elementsOf(constant.value);
    Ints shape = plain.shape();
    shape.insert(shape.begin(), constant.order.size() - shape.size(), 1);
    if (movesOnlyUnitAxes(shapeOf(shape), constant.order))
        return plain.reshaped(permuted(shape, constant.order));
    SymbolValues none;
    return evaluate(CoreOperator(Transpose{constant.order}), Arrays{plain.reshaped(shape)}, none, m_progress).front();
}

} // namespace irscope::passes

#include "model/program/interpreter.h"

#include "model/program/ops/control.h"

#include <algorithm>

namespace irscope::program {
namespace {

/// By operation, the values that it is the last in their own region to need. A region's results are not among them.
IndexLists lastUses(const Program& program, const std::vector<Index>& order)
{
    std::vector<Index> regionOfOperation(program.operations.size(), kNone);
    std::vector<Index> regionOfValue(program.values.size(), kNone);
    for (Index region = 0; region < program.regions.size(); ++region) {
        for (const Index value : program.regions[region].arguments)
            regionOfValue[value] = region;
        for (const Index operation : program.regions[region].operations) {
            regionOfOperation[operation] = region;
            for (const Index value : program.operations[operation].results)
                regionOfValue[value] = region;
        }
    }
    // In this order, a region's current operation is the one that holds whatever is visited inside the region.
    std::vector<Index> current(program.regions.size(), kNone);
    std::vector<Index> lastUser(program.values.size(), kNone);
    const auto use = [&](std::span<const Index> values) {
        for (const Index value : values)
            lastUser[value] = current[regionOfValue[value]];
    };
    for (const Index index : order) {
        const Operation& operation = program.operations[index];
        current[regionOfOperation[index]] = index;
        use(operation.results);
        use(operation.operands);
        for (const Index inner : operation.regions)
            use(program.regions[inner].results);
    }
    for (Index region = 0; region < program.regions.size(); ++region) {
        for (const Index value : program.regions[region].results)
            lastUser[value] = regionOfValue[value] == region ? kNone : lastUser[value];
    }
    return {program.operations.size(), [&](auto add) {
                for (Index value = 0; value < lastUser.size(); ++value) {
                    if (lastUser[value] != kNone)
                        add(lastUser[value], value);
                }
            }};
}

class Interpreter {
public:
    Interpreter(const Program& program, Progress& progress, const Observer& observer)
        : m_program(program)
        , m_progress(progress)
        , m_observer(observer)
        , m_lastUses(lastUses(program, program.operationsIn(program.entry())))
        , m_arrays(program.values.size())
    {
    }

    Arrays run(Arrays arguments)
    {
        const Region& entry = m_program.entry();
        bindInputs(entry, arguments);
        enter(entry, std::move(arguments));
        while (true) {
            Frame& frame = m_stack.back();
            if (frame.next == frame.region->operations.size()) {
                Arrays results = arraysOf(frame.region->results);
                const Region* finished = frame.region;
                m_stack.pop_back();
                if (m_stack.empty())
                    return results;
                resume(*finished, std::move(results));
                continue;
            }
            m_progress.report(m_stack.front().next, entry.operations.size());
            const Operation& operation = m_program.operations[frame.region->operations[frame.next]];
            try {
                start(operation);
            } catch (const Failure& failure) {
                throw Failure({}, failure.diagnostic().message, operation.record);
            }
        }
    }

private:
    struct Frame {
        const Region* region = nullptr;
        std::size_t next = 0;
        Arrays carried; ///< the values of the loop that is at `next`
    };

    void bindInputs(const Region& entry, const Arrays& arguments)
    {
        require(arguments.size() == entry.arguments.size(), "the function takes %1 inputs", entry.arguments.size());
        for (std::size_t input = 0; input < arguments.size(); ++input)
            bindSymbols(entry.arguments[input], arguments[input]);
        for (std::size_t input = 0; input < arguments.size(); ++input) {
            const SsaValue& value = m_program.values[entry.arguments[input]];
            Type wanted = value.type;
            wanted.shape = OperandTypes({}, &m_symbols).resolve(wanted.shape);
            require(mayEqual(wanted, arguments[input].type()), "the input %1 is %2, and the model takes %3",
                    printable(value.name), arguments[input].type(), value.type);
        }
    }

    void bindSymbols(Index value, const Array& array)
    {
        const Shape& shape = m_program.values[value].type.shape;
        for (std::size_t axis = 0; axis < std::min(shape.size(), array.shape().size()); ++axis) {
            if (const QString symbol = shape[axis].symbolName(); !symbol.isEmpty())
                m_symbols.insert(symbol, array.shape()[axis]);
        }
    }

    void define(std::span<const Index> values, Arrays arrays)
    {
        for (std::size_t position = 0; position < values.size(); ++position) {
            bindSymbols(values[position], arrays[position]);
            if (m_observer)
                m_observer(values[position], arrays[position]);
            m_arrays[values[position]] = std::move(arrays[position]);
        }
    }

    Arrays arraysOf(std::span<const Index> values) const
    {
        Arrays arrays;
        arrays.reserve(values.size());
        for (const Index value : values)
            arrays.push_back(m_arrays[value]);
        return arrays;
    }

    static bool isTrue(const Array& condition)
    {
        require(condition.size() == 1, "the condition is %1, not one boolean", condition.type());
        return condition.realAt(0) != 0;
    }

    void enter(const Region& region, Arrays arguments)
    {
        define(region.arguments, std::move(arguments));
        m_stack.push_back({&region});
    }

    void start(const Operation& operation)
    {
        Arrays operands = arraysOf(operation.operands);
        if (const auto* opaque = operation.op->as<Opaque>()) {
            const QString reason = opaque->reason.isEmpty() ? u"an operand's type is not known"_s : opaque->reason;
            throw Failure(u"%1 cannot run: %2"_s.arg(printable(opaque->sourceName), reason));
        }
        if (operation.op->as<If>())
            return enter(m_program.regions[operation.regions[isTrue(operands.front()) ? 0 : 1]], {});
        if (operation.op->as<While>()) {
            m_stack.back().carried = operands;
            return enter(m_program.regions[operation.regions[0]], std::move(operands));
        }
        finish(evaluate(*operation.op, operands, m_symbols, m_progress));
    }

    /// Goes on with the operation whose region has ended.
    void resume(const Region& finished, Arrays results)
    {
        Frame& frame = m_stack.back();
        const Operation& operation = m_program.operations[frame.region->operations[frame.next]];
        if (!operation.op->as<While>())
            return finish(std::move(results));
        const Region& body = m_program.regions[operation.regions[1]];
        if (&finished == &body) {
            frame.carried = results;
            enter(m_program.regions[operation.regions[0]], std::move(results));
        } else if (isTrue(results.front())) {
            enter(body, std::exchange(frame.carried, {}));
        } else {
            finish(std::exchange(frame.carried, {}));
        }
    }

    void finish(Arrays results)
    {
        const Index index = m_stack.back().region->operations[m_stack.back().next++];
        const Operation& operation = m_program.operations[index];
        define(operation.results, std::move(results));
        for (const Index value : m_lastUses[index])
            m_arrays[value] = {};
    }

    const Program& m_program;
    Progress& m_progress;
    const Observer& m_observer;
    IndexLists m_lastUses;
    Arrays m_arrays;
    SymbolValues m_symbols;
    std::vector<Frame> m_stack;
};

} // namespace

std::vector<Index> obstaclesIn(const Program& program)
{
    std::vector<Index> operations = program.operationsIn(program.entry());
    std::erase_if(operations, [&](Index operation) {
        const auto* opaque = program.operations[operation].op->as<Opaque>();
        return !opaque || opaque->reason.isEmpty();
    });
    return operations;
}

Arrays run(const Program& program, Arrays arguments, Progress& progress, const Observer& observer)
{
    return Interpreter(program, progress, observer).run(std::move(arguments));
}

double peakBytes(const Program& program)
{
    const auto bytesOf = [&](std::span<const Index> values) {
        double sum = 0;
        for (const Index value : values) {
            const Type& type = program.values[value].type;
            auto bytes = static_cast<double>(Array::elementBytes(type.dtype));
            for (const Dim& extent : type.shape)
                bytes *= static_cast<double>(extent.number().value_or(0));
            sum += bytes;
        }
        return sum;
    };
    const std::vector<Index> order = program.operationsIn(program.entry());
    const IndexLists freed = lastUses(program, order);
    double held = bytesOf(program.entry().arguments);
    double peak = held;
    for (const Index operation : order) {
        held += bytesOf(program.operations[operation].results);
        peak = std::max(peak, held);
        held -= bytesOf(freed[operation]);
    }
    return peak;
}

} // namespace irscope::program

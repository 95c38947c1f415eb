#include "model/passes/regions.h"

#include "model/passes/editing.h"
#include "model/passes/passes.h"
#include "model/program/ops/movement.h"

#include <algorithm>
#include <numeric>

namespace irscope::passes {
namespace {

using namespace program;

std::vector<Index> operationsInside(const Program& program, const Operation& operation)
{
    std::vector<Index> inner;
    for (const Index region : operation.regions)
        std::ranges::copy(program.operationsIn(program.regions[region]), std::back_inserter(inner));
    return inner;
}

/// Its operands, and all that the regions inside it read.
std::vector<Index> valuesReadBy(const Program& program, const Operation& operation)
{
    std::vector<Index> values;
    const auto add = [&](const Operation& each) {
        std::ranges::copy(each.operands, std::back_inserter(values));
        for (const Index region : each.regions)
            std::ranges::copy(program.regions[region].results, std::back_inserter(values));
    };
    add(operation);
    for (const Index inner : operationsInside(program, operation))
        add(program.operations[inner]);
    return values;
}

Index layerEndingAt(const Operation& operation, const std::vector<Index>& layerOfValue)
{
    return operation.results.size() == 1 ? layerOfValue[operation.results[0]] : kNone;
}

/// A step's stage is the most times that a way to it leaves the accelerator. No way leads from a stage over the host
/// and back into the same one, so any layers of one stage can share a region.
class RegionFormer {
public:
    RegionFormer(const Program& program, std::span<const FusedLayer> layers)
        : m_program(program)
        , m_layers(layers)
        , m_layerOfValue(layersByResult(program, layers))
        , m_stageOfValue(program.values.size())
        , m_stages(layers.size())
        , m_lastStages(layers.size(), kNone)
        , m_leaders(layers.size())
    {
        std::iota(m_leaders.begin(), m_leaders.end(), 0);
    }

    std::vector<Index> run(Progress& progress) &&
    {
        const HostWork work = hostWork(m_program, m_layers);
        for (const Index index : m_program.entry().operations) {
            progress.poll();
            const Operation& operation = m_program.operations[index];
            if (const Index layer = layerEndingAt(operation, m_layerOfValue); layer != kNone) {
                placeLayer(layer);
            } else if (work.isOnHost[index]) {
                const Index stage = stageAfterHost(valuesReadBy(m_program, operation), 0);
                for (const Index result : operation.results)
                    m_stageOfValue[result] = stage;
            }
        }
        joinLaterRegions();
        return numbers();
    }

private:
    Index leaderOf(Index layer)
    {
        while (m_leaders[layer] != layer)
            layer = m_leaders[layer] = m_leaders[m_leaders[layer]];
        return layer;
    }

    /// Of a step that gets the values from the host. The layers that give them must stay before it.
    Index stageAfterHost(const std::vector<Index>& values, Index stage)
    {
        for (const Index value : values)
            stage = std::max(stage, m_stageOfValue[value] + (m_layerOfValue[value] == kNone ? 0 : 1));
        for (const Index value : values) {
            if (const Index source = m_layerOfValue[value]; source != kNone)
                m_lastStages[source] = std::min(m_lastStages[source], stage - 1);
        }
        return stage;
    }

    void placeLayer(Index layer)
    {
        std::vector<Index> fromHost;
        std::vector<Index> sources;
        Index stage = 0;
        for (const FusedLayer::Input& input : m_layers[layer].inputs) {
            const Index source = m_layerOfValue[input.read.value];
            if (source == kNone || input.needsHost) {
                fromHost.push_back(input.read.value);
            } else {
                sources.push_back(source);
                stage = std::max(stage, m_stages[source]);
            }
        }
        m_stageOfValue[m_layers[layer].result.value] = m_stages[layer] = stageAfterHost(fromHost, stage);
        for (const Index source : sources) {
            if (m_stages[source] == m_stages[layer])
                m_leaders[leaderOf(layer)] = leaderOf(source);
            else
                m_laterReaders.emplace_back(source, layer);
        }
    }

    /// A region that nothing needs sooner waits for the first one that reads it, and becomes part of that.
    void joinLaterRegions()
    {
        std::vector<Index> regions;
        for (Index layer = 0; layer < m_layers.size(); ++layer) {
            const Index leader = leaderOf(layer);
            m_lastStages[leader] = std::min(m_lastStages[leader], m_lastStages[layer]);
            if (leader == layer)
                regions.push_back(layer);
        }
        const IndexLists readers(m_layers.size(), [&](auto add) {
            for (const auto& [source, reader] : m_laterReaders)
                add(leaderOf(source), reader);
        });
        std::ranges::stable_sort(regions, std::greater(), [&](Index region) { return m_stages[region]; });
        for (const Index region : regions) {
            Index stage = m_lastStages[region];
            for (const Index reader : readers[region])
                stage = std::min(stage, m_stages[leaderOf(reader)]);
            for (const Index reader : readers[region]) {
                if (m_stages[leaderOf(reader)] == stage)
                    m_leaders[leaderOf(region)] = leaderOf(reader);
            }
        }
    }

    std::vector<Index> numbers()
    {
        std::vector<Index> order(m_layers.size());
        std::iota(order.begin(), order.end(), 0);
        for (const Index layer : order)
            m_leaders[layer] = leaderOf(layer);
        std::ranges::stable_sort(order, {}, [&](Index layer) { return m_stages[m_leaders[layer]]; });
        std::vector<Index> regions(m_layers.size(), kNone);
        Index count = 0;
        for (const Index layer : order) {
            Index& region = regions[m_leaders[layer]];
            region = region == kNone ? count++ : region;
            regions[layer] = region;
        }
        return regions;
    }

    const Program& m_program;
    std::span<const FusedLayer> m_layers;
    std::vector<Index> m_layerOfValue;
    std::vector<Index> m_stageOfValue;
    std::vector<Index> m_stages;     ///< by layer; a region's is its leader's
    std::vector<Index> m_lastStages; ///< the latest in which the host gets its result in time
    std::vector<Index> m_leaders;
    std::vector<std::pair<Index, Index>> m_laterReaders;
};

/// The operations that it adds are in no region yet.
void appendCall(Program& host, const RegionCall& call)
{
    const Region& body = call.callee.entry();
    require(body.arguments.size() == call.inputs.size() && body.results.size() == call.outputs.size(),
            "%1 takes %2 and gives %3 tensors, and not %4 and %5", printable(body.name), body.arguments.size(),
            body.results.size(), call.inputs.size(), call.outputs.size());
    const auto requireType = [&](const TransposedValue& tensor, Index inner) {
        const Type& own = host.values[tensor.value].type;
        require(std::ranges::is_permutation(tensor.order, axesBetween(0, own.rank()))
                    && typeOf(host, tensor) == call.callee.values[inner].type,
                "%1 has %2 where the host has %3 in the order %4", printable(body.name), call.callee.values[inner].type,
                own, shapeOf(tensor.order));
    };
    std::vector<Index> copies(call.callee.values.size(), kNone);
    for (std::size_t position = 0; position < call.inputs.size(); ++position) {
        const TransposedValue& input = call.inputs[position];
        requireType(input, body.arguments[position]);
        copies[body.arguments[position]] =
            appendOperation(host, operatorOf(Transpose{input.order}), {input.value}, typeOf(host, input), kNone);
    }
    for (const Index index : body.operations) {
        const Operation& operation = call.callee.operations[index];
        require(operation.regions.empty() && operation.results.size() == 1, "%1 holds %2, which is no layer",
                printable(body.name), *operation.op);
        std::vector<Index> operands = operation.operands;
        for (Index& operand : operands)
            operand = copies[operand];
        const Index result = operation.results[0];
        copies[result] =
            appendOperation(host, operation.op, std::move(operands), call.callee.values[result].type, kNone);
    }
    for (std::size_t position = 0; position < call.outputs.size(); ++position) {
        const TransposedValue& output = call.outputs[position];
        requireType(output, body.results[position]);
        const Index producer = host.values[output.value].producer;
        require(producer != kNone && host.operations[producer].results.size() == 1,
                "%1 gives a value that no layer can stand for", printable(body.name));
        host.operations[producer] = {operatorOf(Transpose{inverseOf(output.order)}),
                                     {copies[body.results[position]]},
                                     {output.value},
                                     {},
                                     host.operations[producer].record};
    }
}

/// Keeps the entry function's order, and puts each operation that was added before its first user.
void scheduleAdded(Program& host, Index firstAdded, Progress& progress)
{
    std::vector<Index>& placed = host.regions[host.functions.front()].operations;
    std::vector<bool> isPlaced(host.operations.size());
    std::vector<Index> pending(placed.rbegin(), placed.rend());
    for (placed.clear(); !pending.empty();) {
        progress.poll();
        const Index index = pending.back();
        const std::size_t before = pending.size();
        for (const Index operand : host.operations[index].operands) {
            const Index producer = host.values[operand].producer;
            if (producer == kNone || isPlaced[producer])
                continue;
            require(producer >= firstAdded, "a region reads a value that comes after the one that it gives");
            pending.push_back(producer);
        }
        if (pending.size() > before)
            continue;
        pending.pop_back();
        if (!isPlaced[index])
            placed.push_back(index);
        isPlaced[index] = true;
    }
}

} // namespace

std::vector<Index> layersByResult(const Program& program, std::span<const FusedLayer> layers)
{
    std::vector<Index> found(program.values.size(), kNone);
    for (Index layer = 0; layer < layers.size(); ++layer)
        found[layers[layer].result.value] = layer;
    return found;
}

HostWork hostWork(const Program& program, std::span<const FusedLayer> layers)
{
    const std::vector<Index> layerOfValue = layersByResult(program, layers);
    HostWork work{std::vector<bool>(program.operations.size()), std::vector<bool>(program.values.size()),
                  std::vector<bool>(layers.size())};
    std::vector<bool> isNeeded(program.values.size());
    for (const Index result : program.entry().results)
        isNeeded[result] = true;
    const std::vector<Index>& order = program.entry().operations;
    for (auto index = order.rbegin(); index != order.rend(); ++index) {
        const Operation& operation = program.operations[*index];
        if (std::ranges::none_of(operation.results, [&](Index value) { return isNeeded[value]; }))
            continue;
        if (const Index layer = layerEndingAt(operation, layerOfValue); layer != kNone) {
            work.isUsed[layer] = true;
            for (const FusedLayer::Input& input : layers[layer].inputs)
                isNeeded[input.read.value] = isNeeded[input.read.value] || !input.isConstant;
            continue;
        }
        work.isOnHost[*index] = true;
        for (const Index inner : operationsInside(program, operation))
            work.isOnHost[inner] = true;
        for (const Index value : valuesReadBy(program, operation))
            isNeeded[value] = work.isOperandOnHost[value] = true;
    }
    return work;
}

std::vector<Index> formRegions(const Program& program, std::span<const FusedLayer> layers, Progress& progress)
{
    return RegionFormer(program, layers).run(progress);
}

Program withRegions(Program host, std::span<const RegionCall> calls, Progress& progress)
{
    const auto firstAdded = static_cast<Index>(host.operations.size());
    // By operation: how many regions must have run.
    std::vector<Index> waits(firstAdded);
    for (Index call = 0; call < calls.size(); ++call) {
        progress.poll();
        appendCall(host, calls[call]);
        waits.resize(host.operations.size(), call + 1);
    }
    scheduleAdded(host, firstAdded, progress);
    removeDeadCode(host);
    for (const Index index : host.entry().operations) {
        const Index own = waits[index];
        for (const Index value : valuesReadBy(host, host.operations[index])) {
            if (const Index producer = host.values[value].producer; producer != kNone) {
                require(index < firstAdded || producer >= firstAdded || waits[producer] < own,
                        "a region needs its own result, or that of a later one");
                waits[index] = std::max(waits[index], waits[producer]);
            }
        }
    }
    return host;
}

} // namespace irscope::passes

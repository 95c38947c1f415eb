#include "model/formats/marvell/partition.h"

#include "model/passes/editing.h"
#include "model/passes/passes.h"
#include "model/program/ops/control.h"
#include "model/program/ops/normalization.h"

#include <algorithm>

namespace irscope::marvell {
namespace {

/// Giving a concatenation back to the host can bring the next one to a region's entry. After so many rounds all go.
constexpr int kMostRoundsOfRegions = 8;

/// Whether it is a batch norm whose mean is computed by the same operator of the source.
bool normalizesByBatch(const program::Program& program, const program::Operation& operation,
                       const passes::ConstantValues& constants)
{
    constexpr std::size_t kMeanOperand = 3;
    if (!operation.op->as<program::BatchNorm>())
        return false;
    const Index mean = operation.operands[kMeanOperand];
    const Index producer = program.values[mean].producer;
    return producer != kNone && program.operations[producer].record == operation.record && !constants.isConstant(mean);
}

program::Program withoutDeadCode(program::Program lifted, Progress& progress)
{
    progress.beginStage(u"Partitioning"_s);
    passes::removeDeadCode(lifted, passes::SizeDefinitions::Drop);
    return lifted;
}

std::vector<Index> weightsWithoutValues(const program::Program& lifted, const Graph& graph, const SourceValues& values)
{
    const auto isWeight = [&](Index record) {
        return values.nodeOf(record) != kNone && graph.nodes[values.nodeOf(record)].isWeight;
    };
    const std::vector<Index> uses = passes::useCounts(lifted);
    std::vector<Index> missing;
    std::ranges::copy_if(lifted.entry().arguments, std::back_inserter(missing),
                         [&](Index value) { return uses[value] > 0 && isWeight(lifted.values[value].record); });
    for (const Index index : lifted.entry().operations) {
        const program::Operation& operation = lifted.operations[index];
        if (operation.op->as<program::Opaque>() && operation.operands.empty() && isWeight(operation.record))
            std::ranges::copy(operation.results, std::back_inserter(missing));
    }
    return missing;
}

} // namespace

Partition::Partition(const LiftedSource& source, const OperatorRegistry& operators, Weights weights, Progress& progress)
    : m_source(source)
    , m_progress(progress)
    , m_program(withoutDeadCode(source.program, progress))
    , m_values(source)
    , m_target(source, m_values, operators)
    , m_missingWeights(weightsWithoutValues(m_program, source.graph, m_values))
    , m_constants(m_program, weights == Weights::Assumed ? m_missingWeights : std::vector<Index>(), progress)
{
    passes::LayerMatches matches = passes::matchLayers(m_program, m_constants, m_target, progress);
    m_layers = std::move(matches.layers);
    m_reasons = std::move(matches.refusals);
    std::vector<bool> isUnused = passes::hostWork(m_program, m_layers).isUsed;
    isUnused.flip();
    giveBack(isUnused, {});
    formRegions();
    m_hostWork = passes::hostWork(m_program, m_layers);
}

void Partition::formRegions()
{
    for (int round = 1;; ++round) {
        m_regions = passes::formRegions(m_program, m_layers, m_progress);
        std::vector<bool> isBarred = barredLayers();
        if (round == kMostRoundsOfRegions && std::ranges::count(isBarred, true) > 0) {
            for (Index layer = 0; layer < m_layers.size(); ++layer)
                isBarred[layer] = m_target.hasTrait(m_layers[layer], "not_at_entry"_L1);
        }
        if (!giveBack(isBarred, u"its region would read an input at or behind a concatenation"_s))
            break;
    }
    giveBack(layersOfIdleRegions(), u"its region would have no convolution and no dense layer"_s);
    std::vector<Index> kept = m_regions;
    std::ranges::sort(kept);
    kept.erase(std::unique(kept.begin(), kept.end()), kept.end());
    for (Index& region : m_regions)
        region = static_cast<Index>(std::ranges::lower_bound(kept, region) - kept.begin());
    m_regionCount = static_cast<Index>(kept.size());
}

bool Partition::giveBack(const std::vector<bool>& isGivenBack, const QString& reason)
{
    std::vector<passes::FusedLayer> layers;
    std::vector<Index> regions;
    for (Index layer = 0; layer < m_layers.size(); ++layer) {
        if (!isGivenBack[layer]) {
            layers.push_back(std::move(m_layers[layer]));
            regions.push_back(m_regions.empty() ? kNone : m_regions[layer]);
        } else if (!reason.isEmpty()) {
            for (const Index operation : m_layers[layer].operations)
                m_reasons.insert(operation, reason);
        }
    }
    const bool hasChanged = layers.size() < m_layers.size();
    m_layers = std::move(layers);
    m_regions = std::move(regions);
    m_layerOfValue = passes::layersByResult(m_program, m_layers);
    return hasChanged;
}

/// The backend cannot take an input at a concatenation, nor anywhere behind one. TVM gives up the whole region, and
/// this only the concatenations that lead to such a place.
std::vector<bool> Partition::barredLayers() const
{
    const auto sourceInRegion = [&](Index layer, const passes::FusedLayer::Input& input) {
        const Index producer = m_layerOfValue[input.read.value];
        return producer != kNone && m_regions[producer] == m_regions[layer] ? producer : kNone;
    };
    std::vector<bool> readsInput(m_layers.size());
    for (Index layer = 0; layer < m_layers.size(); ++layer) {
        for (const passes::FusedLayer::Input& input : m_layers[layer].inputs) {
            const Index producer = sourceInRegion(layer, input);
            if (!input.isConstant && input.conversion.empty()
                && (producer == kNone
                    || (readsInput[producer] && m_target.hasTrait(m_layers[producer], "extends_entry"_L1))))
                readsInput[layer] = true;
        }
    }
    std::vector<bool> leadsToReader = readsInput;
    std::vector<bool> isBarred(m_layers.size());
    for (auto layer = static_cast<Index>(m_layers.size()); layer-- > 0;) {
        if (!leadsToReader[layer])
            continue;
        isBarred[layer] = m_target.hasTrait(m_layers[layer], "not_at_entry"_L1);
        for (const passes::FusedLayer::Input& input : m_layers[layer].inputs) {
            if (const Index producer = sourceInRegion(layer, input); producer != kNone)
                leadsToReader[producer] = true;
        }
    }
    return isBarred;
}

std::vector<bool> Partition::layersOfIdleRegions() const
{
    std::vector<bool> isWorthKeeping(m_layers.size());
    for (Index layer = 0; layer < m_layers.size(); ++layer) {
        if (m_target.hasTrait(m_layers[layer], "keeps_region"_L1))
            isWorthKeeping[m_regions[layer]] = true;
    }
    std::vector<bool> isIdle(m_layers.size());
    for (Index layer = 0; layer < m_layers.size(); ++layer)
        isIdle[layer] = !isWorthKeeping[m_regions[layer]];
    return isIdle;
}

/// For an operation that is not on the host: its own layer, or else one that reads through it.
std::vector<Index> Partition::layersByOperation() const
{
    std::vector<Index> owners(m_program.operations.size(), kNone);
    for (Index layer = 0; layer < m_layers.size(); ++layer)
        owners[m_program.values[m_layers[layer].result.value].producer] = layer;
    const std::vector<Index>& order = m_program.entry().operations;
    for (auto index = order.rbegin(); index != order.rend(); ++index) {
        for (const Index operand : m_program.operations[*index].operands) {
            const Index producer = m_program.values[operand].producer;
            if (producer != kNone && owners[producer] == kNone && !m_hostWork.isOnHost[producer])
                owners[producer] = owners[*index];
        }
    }
    return owners;
}

DevicePlacement Partition::placement() const
{
    struct Work {
        Index first = kNone; ///< an operation
        Index count = 0;
        Index layer = kNone;
        bool isOnHost = false;
        QString reason;
    };
    const Graph& graph = m_source.graph;
    const std::vector<Index> owners = layersByOperation();
    std::vector<Work> works(graph.nodes.size());
    for (const Index index : m_program.operationsIn(m_program.entry())) {
        const program::Operation& operation = m_program.operations[index];
        const Index node = m_values.nodeRunning(operation);
        if (node == kNone
            || std::ranges::all_of(operation.results, [&](Index value) { return m_constants.isConstant(value); }))
            continue;
        Work& work = works[node];
        work.first = work.count++ == 0 ? index : work.first;
        work.layer = owners[index] == kNone ? work.layer : owners[index];
        work.isOnHost = work.isOnHost || m_hostWork.isOnHost[index];
        work.reason = m_reasons.value(index, work.reason);
        if (normalizesByBatch(m_program, operation, m_constants))
            work.reason = u"it takes the batch's own statistics, as in training, and Marvell needs stored ones"_s;
    }
    std::vector<bool> isAtTop(m_program.operations.size());
    for (const Index index : m_program.entry().operations)
        isAtTop[index] = true;

    DevicePlacement result;
    for (Index node = 0; node < works.size(); ++node) {
        const Work& work = works[node];
        SupportMark mark{node, kNone, graph.nodes[node].title(), work.reason};
        if (work.isOnHost && mark.condition.isEmpty()) {
            const program::Operation* only = work.count == 1 ? &m_program.operations[work.first] : nullptr;
            mark.condition = isAtTop[work.first] ? m_target.usualReason(graph.nodes[node], only)
                                                 : u"it is inside a branch or a loop"_s;
        } else if (!work.isOnHost && work.layer != kNone) {
            const passes::FusedLayer& layer = m_layers[work.layer];
            const bool isCore = m_values.nodeOf(m_program.operations[layer.core].record) == node;
            mark.region = m_regions[work.layer];
            mark.condition = m_target.isBare(layer) ? u"a bare operator"_s : m_target.ruleOf(layer)->layerName;
            mark.condition.prepend(isCore ? u"as "_s : u"fused into "_s);
        } else if (!work.isOnHost) {
            continue;
        }
        result.marks.push_back(std::move(mark));
    }
    std::ranges::stable_sort(result.marks, {},
                             [](const SupportMark& mark) { return std::pair(mark.isTaken(), mark.region); });
    for (Index region = 0; region < m_regionCount; ++region)
        result.regions << regionSymbol(region);
    return result;
}

QString regionSymbol(Index region)
{
    return u"tvmgen_mrvl_main_"_s + QString::number(region);
}

} // namespace irscope::marvell

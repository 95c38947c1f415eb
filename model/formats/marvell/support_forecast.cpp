#include "model/formats/marvell/support_forecast.h"

#include "model/formats/marvell/layer_reader.h"
#include "model/verify/refusal.h"
#include "model/verify/runnable.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostCausesInRefusal = 8;

DevicePlacement placementOfRegions(const Graph& graph, std::vector<Index> pending)
{
    DevicePlacement placement;
    std::vector<Index> regions(graph.functions.size(), kNone);
    for (const Index function : pending) {
        regions[function] = static_cast<Index>(placement.regions.size());
        placement.regions << printable(graph.functions[function].name);
    }
    while (!pending.empty()) {
        const Index function = pending.back();
        pending.pop_back();
        for (const Index node : graph.nodesOf[function]) {
            for (const Index body : graph.bodiesOf(graph.nodes[node])) {
                if (regions[body] == kNone && graph.functions[body].kind != FunctionKind::Global) {
                    regions[body] = regions[function];
                    pending.push_back(body);
                }
            }
        }
    }
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        const Node& node = graph.nodes[index];
        const Index region = regions[node.function];
        if (node.kind == NodeKind::Operator)
            placement.marks.push_back({index, region, node.op,
                                       region == kNone ? u"TVM's partitioner left it outside the regions"_s
                                                       : u"as TVM's partitioner put it"_s});
    }
    std::ranges::stable_sort(placement.marks, {},
                             [](const SupportMark& mark) { return std::pair(mark.isTaken(), mark.region); });
    return placement;
}

QString missingWeightsText(const marvell::Partition& partition)
{
    QStringList names;
    for (const Index value : partition.missingWeights())
        names << partition.values().nameOf(value);
    return u"%1 (%2)"_s.arg(counted(names.size(), u"weight"_s), someOf(names, 3));
}

QString hostCausesText(const DevicePlacement& placement)
{
    const auto causes = placement.hostCauses();
    QStringList shown;
    for (const auto& cause : std::span(causes).first(std::min(causes.size(), kMostCausesInRefusal)))
        shown << u"%1 × %2 (%3)"_s.arg(QString::number(cause.size()), printable(cause[0]->op), cause[0]->condition);
    if (causes.size() > kMostCausesInRefusal)
        shown << u"and more, which irscope forecast lists"_s;
    return shown.isEmpty() ? QString() : u"; on the host stay "_s + shown.join(u", "_s);
}

} // namespace

DevicePlacement forecastMarvellSupport(const LiftedSource& source, const OperatorRegistry& operators,
                                       Progress& progress)
{
    if (std::vector<Index> regions = marvell::marvellRegionsIn(source.graph); !regions.empty())
        return placementOfRegions(source.graph, std::move(regions));
    const marvell::Partition partition(source, operators, marvell::Partition::Weights::Assumed, progress);
    DevicePlacement placement = partition.placement();
    if (!partition.missingWeights().empty())
        placement.assumption = u"it assumes that the model is given its "_s + missingWeightsText(partition);
    return placement;
}

std::optional<Diagnostic> warningOfMissingWeights(const marvell::Partition& partition)
{
    if (partition.missingWeights().empty())
        return std::nullopt;
    return Diagnostic{Severity::Warning,
                      {},
                      u"the model lacks the values of %1, so they are inputs, and in no consts file"_s.arg(
                          missingWeightsText(partition)),
                      kNone,
                      u"attach the .params file: drop it on the graph, or use --params"_s};
}

void requireWorthExporting(const marvell::Partition& partition, const DevicePlacement& placement,
                           const OperatorRegistry& operators, Progress& progress)
{
    const program::Program& lifted = partition.source().program;
    const auto isInput = [&](Index value) { return lifted.values[value].producer == kNone; };
    // A constant without its data is nothing that a deployer could pass to a region.
    if (!std::ranges::all_of(partition.missingWeights(), isInput))
        requireWritable(partition.source());
    if (!partition.missingWeights().empty()) {
        const DevicePlacement bound = forecastMarvellSupport(partition.source(), operators, progress);
        if (bound.marks.size() - bound.onHost().size() > placement.marks.size() - placement.onHost().size())
            throw Failure(
                u"the model lacks the values of %1, and with them Marvell would take %2 (attach the .params "
                "file: drop it on the graph, or use --params)"_s.arg(missingWeightsText(partition), bound.share()));
    }
    if (partition.regionCount() > 0)
        return;
    const bool isOpen = std::ranges::any_of(lifted.entry().arguments, [&](Index value) {
        return !lifted.values[value].type.isKnown() || !program::sizesOf(lifted.values[value].type.shape);
    });
    throw Failure(u"there is no region to export: Marvell would take "_s + placement.share() + hostCausesText(placement)
                  + (isOpen ? u". An input has no static shape; --shape or --dim sets it"_s : QString()));
}

} // namespace irscope

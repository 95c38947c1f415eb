#include "model/diff/signature_order.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::diff {
namespace {

constexpr qsizetype kMostPortsNamed = 8;

/// A list of nodes has its inputs wherever its writer came upon them.
bool hasOrderedSignature(const Snapshot& snapshot)
{
    using enum Dialect;
    constexpr Dialect kOrdered[]{Relay, Relax, Tir, Tosa, Mlir, Onnx};
    return std::ranges::count(kOrdered, snapshot.document->dialect()) > 0;
}

QString portList(const Graph& graph, std::span<const Index> ports, bool isPart)
{
    QStringList ids;
    for (const Index port : ports.first(std::min<std::size_t>(ports.size(), kMostPortsNamed)))
        ids << graph.nodes[port].id;
    return (isPart ? u"…, "_s : QString()) + ids.join(u", "_s)
           + (std::ssize(ports) > ids.size() ? u", …"_s : QString());
}

/// Weights are left out: they are bound by name.
std::optional<Difference> portOrderDifference(const GraphDiff& found, const Graph& before, const Graph& after,
                                              Index function, NodeKind kind)
{
    std::vector<Index> ports = before.nodesOfKind(function, kind);
    std::erase_if(ports, [&](Index port) {
        const Index partner = found.afterOfNode[port];
        return partner == kNone || before.nodes[port].isWeight || after.nodes[partner].isWeight
               || after.nodes[partner].kind != kind;
    });
    std::vector<Index> partners(ports.size());
    std::ranges::transform(ports, partners.begin(), [&](Index port) { return found.afterOfNode[port]; });
    std::vector<Index> ordered = partners;
    std::ranges::sort(ordered);
    if (ordered == partners)
        return {};
    const auto same = std::ranges::mismatch(partners, ordered).in1 - partners.begin();
    const std::size_t skipped = std::ssize(ports) > kMostPortsNamed ? static_cast<std::size_t>(same) : 0;
    return Difference{DifferenceKind::Wiring, kind == NodeKind::Input ? u"input order"_s : u"output order"_s,
                      portList(before, std::span(ports).subspan(skipped), skipped > 0),
                      portList(after, std::span(ordered).subspan(skipped), skipped > 0)};
}

} // namespace

GraphDiff withSignatureOrder(GraphDiff found, const Snapshot& before, const Snapshot& after)
{
    if (!hasOrderedSignature(before) || !hasOrderedSignature(after))
        return found;
    std::vector<bool> isCalled(before.graph.functions.size());
    for (const Index body : before.graph.bodies)
        isCalled[body] = body != before.graph.entry;
    for (Index function = 0; function < isCalled.size(); ++function) {
        if (isCalled[function] || found.afterOfFunction[function] == kNone)
            continue;
        for (const NodeKind kind : {NodeKind::Input, NodeKind::Output}) {
            const auto difference = portOrderDifference(found, before.graph, after.graph, function, kind);
            if (!difference)
                continue;
            std::vector<PairDiff>& changed = found.changedFunctions;
            const auto known = std::ranges::find(changed, function, &PairDiff::before);
            if (known == changed.end())
                changed.push_back({function, found.afterOfFunction[function], {*difference}});
            else
                known->differences.push_back(*difference);
        }
    }
    return found;
}

} // namespace irscope::diff

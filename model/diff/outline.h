#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

#include <array>

namespace irscope::diff {

using Hash = std::uint64_t;

constexpr Hash mix(Hash seed, Hash value)
{
    const Hash product = (seed * 0x9e3779b97f4a7c15 + value + 1) * 0xbf58476d1ce4e5b9;
    return (product ^ product >> 31) * 0x94d049bb133111eb ^ product >> 29;
}

/// What a node is, without its name and its neighbours. Each level leaves out more than the one before.
enum Level : std::uint8_t { Exact, WithoutValues, WithoutTypes, OperatorOnly, LevelCount };
using Label = std::array<Hash, LevelCount>;

/// A node that takes a value, and as which operand.
struct Use {
    Index user = kNone;
    Index slot = 0;
};

/// A graph as the matcher sees it: weights are folded into their users, and nothing depends on the
/// order in which the file lists its nodes.
class Outline {
public:
    Outline(const Graph& graph, Progress& progress);

    const Graph& graph() const { return m_graph; }
    const Node& node(Index node) const { return m_graph.nodes[node]; }
    Index nodeCount() const { return static_cast<Index>(m_graph.nodes.size()); }

    /// A weight that has users. One without any stands for itself.
    bool isFolded(Index node) const { return m_isFolded[node]; }
    const Label& label(Index node) const { return m_labels[node]; }
    Hash resultHash(Index node) const { return m_resultHashes[node]; }
    /// The node's name or, failing that, its weight's. 0 if it has neither.
    Hash nameHint(Index node) const { return m_nameHints[node]; }
    /// An Input's or Output's place in its function's signature.
    Index position(Index node) const { return m_positions[node]; }

    /// By operand: its producer, or kNone for a weight or an absent one.
    std::span<const Index> sources(Index node) const { return this->node(node).operands.of(m_sources); }
    Index value(Index node, Index slot) const { return m_graph.operands[this->node(node).operands.first + slot].value; }
    Index producer(Index value) const { return value == kNone ? kNone : m_graph.values[value].producer; }
    /// Which of its producer's results the value is.
    Index resultNumber(Index value) const { return value - node(producer(value)).results.first; }
    std::span<const Use> uses(Index node) const { return m_useRanges[node].of(m_uses); }

    /// The function's unfolded nodes, in the order in which a walk from its outputs finishes them.
    std::span<const Index> order(Index function) const { return m_orderRanges[function].of(m_order); }
    /// Whether a node calls or holds the function, and so passes its inputs by position.
    bool isCalled(Index function) const { return m_isCalled[function]; }
    Hash functionHash(Index function) const { return m_functionHashes[function]; }

private:
    void linkNodes();
    void labelNodes(Progress& progress);
    void hashFunctions();
    void orderNodes(Progress& progress);

    const Graph& m_graph;
    std::vector<bool> m_isFolded;
    std::vector<Label> m_labels;
    std::vector<Hash> m_resultHashes;
    std::vector<Hash> m_nameHints;
    std::vector<Index> m_positions;
    std::vector<Index> m_sources;
    std::vector<Use> m_uses;
    std::vector<Range> m_useRanges;
    std::vector<Index> m_order;
    std::vector<Range> m_orderRanges;
    std::vector<Hash> m_functionHashes;
    std::vector<bool> m_isCalled;
};

/// What a call refers to by name only, because the file does not hold it. Empty for other nodes.
QStringView externalCallee(const Node& node);
/// Whether the attribute only repeats the node's `op`, as an executor graph's func_name does.
bool repeatsOperator(const Node& node, const Attribute& attribute);
/// The `op`, less the number that a compiler appends to tell its kernels apart.
QStringView operatorStem(const Graph& graph, const Node& node);

} // namespace irscope::diff

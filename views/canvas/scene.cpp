#include "views/canvas/scene.h"

#include "model/analysis/captures.h"
#include "model/analysis/reach.h"
#include "model/analysis/repeats.h"
#include "model/core/parallel.h"
#include "model/core/text.h"
#include "views/canvas/box_describer.h"
#include "views/canvas/heat.h"

#include <algorithm>
#include <map>

namespace irscope {
namespace {

constexpr Index kMostWeightRows = 8;
constexpr Index kDeepestExpansion = 24;
/// Beyond the graph's own size. Functions that call each other twice would double at each level.
constexpr std::size_t kMostRepeatedNodes = 50'000;
/// With fewer operators, a function is quicker to read whole.
constexpr Index kFewestOperatorsAsBlocks = 50;
/// As little as a caption needs.
constexpr double kCompactRankGap = 34;

std::vector<Index> nodesInFocus(const Graph& graph, const Focus& focus)
{
    return focus.kind == Focus::Kind::Upstream     ? upstreamOf(graph, focus.node)
           : focus.kind == Focus::Kind::Downstream ? downstreamOf(graph, focus.node)
                                                   : neighbourhoodOf(graph, focus.node, focus.depth);
}

/// Decides which boxes and frames there are, and which edges join them.
class SceneBuilder {
public:
    SceneBuilder(const SnapshotPtr& snapshot, Index function, const SceneOptions& options, Progress& progress)
        : m_graph(snapshot->graph)
        , m_options(options)
        , m_progress(progress)
        , m_absorbed(options.isCompact ? AbsorbedNodes(*snapshot, !options.showsWeights, options.differences.keys())
                                       : AbsorbedNodes())
        , m_describer(*snapshot, m_absorbed, options.isCompact)
        , m_scene{.snapshot = snapshot, .function = function, .isLeftToRight = options.isLeftToRight}
        , m_facts(m_graph.nodes.size())
    {
        m_scene.boxOfNode.assign(m_graph.nodes.size(), kNone);
        m_scene.times = options.times;
        m_scene.blocks = options.blocks;
    }

    Scene build() &&
    {
        if (m_scene.function == kNone)
            return std::move(m_scene);
        m_progress.beginStage(u"Measuring nodes"_s);
        applyFocus();
        for (const Fold& fold : m_options.folds)
            addFold(fold, 0);
        addBlocks();
        addInstance({.function = m_scene.function});
        if (!m_scene.showsBlocks) {
            m_scene.boxes.reserve(m_slots.size() + mostCapturedBoxes());
            m_instanceOfBox.reserve(m_slots.size());
            m_scene.edges.reserve(2 * m_slots.size());
            m_scene.valueOfEdge.reserve(m_scene.edges.capacity());
        }
        // The first text to be measured makes Qt read the list of fonts.
        doBoth(
            m_slots.size(), [this] { addAllBoxes(); }, [] { SceneFont::title().width(u"a"_s); });
        fillBoxes();
        placeAbsorbedNodes();
        LayoutInput input = m_describer.measure(m_scene, m_progress);
        input.edges = std::move(m_scene.edges);
        LayoutOptions spacing{.isLeftToRight = m_options.isLeftToRight, .frameTitleHeight = metrics::kTitleHeight};
        if (m_options.isCompact)
            spacing.rankGap = kCompactRankGap;
        m_scene.layout = layOut(input, spacing, m_progress);
        m_scene.edges = std::move(input.edges);
        return std::move(m_scene);
    }

private:
    using DifferingRows = decltype(SceneOptions::differences)::mapped_type;

    struct NodeFacts {
        Index place = kNone;     ///< in its function
        Index parameter = kNone; ///< an input's place in the signature
        Index fold = kNone;
        bool isHidden = false;
    };
    struct FunctionFacts {
        Index inputCount = 0;
        std::vector<Index> outputs;
        /// Each output comes from a node of its own that is no input.
        bool makesItsOutputs = true;
    };
    /// One drawing of a function: the scene's own, or an expansion.
    struct Instance {
        Index function = kNone;
        Index parent = kNone;
        Index holder = kNone;
        Index frame = kNone;
        Index depth = 0;
        /// It stands for its call, whose operands and results take the place of its inputs and outputs.
        bool isInlined = false;
        Index firstSlot = 0;
    };
    /// What a node became in one instance.
    struct Slot {
        Index box = kNone;
        Index firstBody = kNone; ///< an instance
    };
    /// Where a value comes from. Without a box, it is a folded weight or out of focus.
    struct Source {
        Index value = kNone;
        Index box = kNone;
        Index pick = kNone; ///< the absorbed node that takes an item of it
    };

    void addAllBoxes()
    {
        for (Index instance = 0; instance < m_instances.size(); ++instance)
            addBoxes(instance);
    }

    std::size_t mostCapturedBoxes() const { return m_graph.nodes.size() - m_graph.nodesOf[m_scene.function].size(); }

    void fillBoxes()
    {
        // With room for the boxes of captured values, so that the others stay where they are meanwhile.
        m_scene.boxes.reserve(m_scene.boxes.size() + mostCapturedBoxes());
        const std::span<SceneBox> boxes = m_scene.boxes;
        BoxDescriber labeller(*m_scene.snapshot, m_absorbed, m_options.isCompact);
        doBoth(
            boxes.size(),
            [&] {
                for (Index box = 0; box < boxes.size(); ++box) {
                    m_progress.report(box, boxes.size());
                    fill(box);
                }
            },
            [&] {
                // From the end, or the two threads would contend for the same cache lines.
                for (auto box = boxes.rbegin(); box != boxes.rend(); ++box) {
                    if (box->fold == kNone)
                        labeller.describe(*box, false);
                }
            });
        for (SceneBox& captured : std::span(m_scene.boxes).subspan(boxes.size())) {
            captured.rows.first = m_scene.rows.size();
            labeller.describe(captured, true);
        }
    }

    void applyFocus()
    {
        const Focus& focus = m_options.exploration.focus;
        if (focus.kind == Focus::Kind::Everything && m_options.onlyNodes.empty())
            return;
        for (const Index node : m_graph.nodesOf[m_scene.function])
            m_facts[node].isHidden = true;
        for (const Index node : m_options.onlyNodes.empty() ? nodesInFocus(m_graph, focus) : m_options.onlyNodes)
            m_facts[node].isHidden = false;
    }

    void addFold(Fold fold, Index blockSize)
    {
        for (const Index node : fold.nodes)
            m_facts[node].fold = m_scene.folds.size();
        m_scene.folds.push_back(std::move(fold));
        m_blockSizes.push_back(blockSize);
    }

    /// A frame for the open block and each around it, and a fold for each other block in those.
    void addBlocks()
    {
        const Exploration& exploration = m_options.exploration;
        const BlockTree* tree = m_options.blocks.get();
        m_scene.showsBlocks = tree && exploration.blocks != Exploration::Blocks::Never
                              && !tree->childrenOf[m_scene.function].empty()
                              && exploration.focus.kind == Focus::Kind::Everything && m_options.folds.empty()
                              && (exploration.blocks == Exploration::Blocks::Always
                                  || tree->blocks[m_scene.function].operators >= kFewestOperatorsAsBlocks);
        const Index innermost = tree && exploration.nodeToShow != kNone
                                    ? blockShowing(m_graph, *tree, exploration.nodeToShow)
                                    : exploration.openBlock;
        for (Index open = m_scene.showsBlocks ? m_scene.function : kNone; open != kNone;) {
            const Index outer = std::exchange(open, kNone);
            for (const Index block : tree->childrenOf[outer]) {
                const std::span<const Index> nodes = tree->nodesIn(block);
                if (tree->holds(block, innermost)) {
                    open = block;
                    addFrame(BoxDescriber::frameOf(*tree, block), m_scene.frameOfBlock(outer));
                } else {
                    addFold({{nodes.begin(), nodes.end()}, tree->blocks[block].name, block}, 0);
                }
            }
        }
    }

    void addRepeats(Index function)
    {
        const auto staysApart = [&](Index node) {
            return m_facts[node].isHidden || m_facts[node].fold != kNone || node == m_options.exploration.focus.node;
        };
        for (Repeat& repeat : findRepeats(m_graph, function, *m_scene.snapshot->operators, m_progress)) {
            const QString title = repeat.title();
            if (std::ranges::none_of(repeat.nodes, staysApart))
                addFold({std::move(repeat.nodes), title}, repeat.blockSize);
        }
    }

    const FunctionFacts& factsOf(Index function)
    {
        const auto [known, isNew] = m_functions.try_emplace(function);
        FunctionFacts& facts = known->second;
        if (!isNew)
            return facts;
        for (Index place = 0; const Index index : m_graph.nodesOf[function]) {
            const Node& node = m_graph.nodes[index];
            m_facts[index].place = place++;
            if (node.kind == NodeKind::Input)
                m_facts[index].parameter = facts.inputCount++;
            if (node.kind != NodeKind::Output)
                continue;
            facts.outputs.push_back(index);
            const Value* value = m_graph.mainValue(node);
            const Node* maker = value ? &m_graph.nodes[value->producer] : nullptr;
            facts.makesItsOutputs &=
                maker && maker->function == function && maker->kind != NodeKind::Input && !maker->isWeight;
        }
        if (m_options.exploration.collapsesRepeats && !m_scene.showsBlocks)
            addRepeats(function);
        return facts;
    }

    void addInstance(Instance instance)
    {
        factsOf(instance.function);
        instance.firstSlot = m_slots.size();
        m_slots.resize(m_slots.size() + m_graph.nodesOf[instance.function].size());
        m_instances.push_back(instance);
    }

    Slot& slotOf(Index instance, Index node) { return m_slots[m_instances[instance].firstSlot + m_facts[node].place]; }

    /// The instance itself or one around it; kNone if none draws the function.
    Index enclosing(Index instance, Index function) const
    {
        while (instance != kNone && m_instances[instance].function != function)
            instance = m_instances[instance].parent;
        return instance;
    }

    bool isFoldedWeight(const Node& node) const
    {
        if (!node.isWeight || m_options.showsWeights || node.results.count != 1)
            return false;
        const std::span<const Index> users = m_graph.usersOf[node.results.first];
        const auto isOutput = [&](Index user) { return m_graph.nodes[user].kind == NodeKind::Output; };
        return !users.empty() && std::ranges::none_of(users, isOutput);
    }

    Index addBox(const SceneBox& box, Index instance)
    {
        const auto index = static_cast<Index>(m_scene.boxes.size());
        if (m_scene.boxOfNode[box.node] == kNone)
            m_scene.boxOfNode[box.node] = index;
        m_scene.boxes.push_back(box);
        m_instanceOfBox.push_back(instance);
        return index;
    }

    Index addFrame(SceneFrame frame, Index parent)
    {
        frame.parent = parent;
        m_scene.frames.push_back(std::move(frame));
        return m_scene.frames.size() - 1;
    }

    void addBoxes(Index id)
    {
        const Instance instance = m_instances[id];
        const bool hasBlocks = id == 0 && m_scene.showsBlocks;
        for (const Index index : m_graph.nodesOf[instance.function]) {
            m_progress.poll();
            const Node& node = m_graph.nodes[index];
            const bool isBound = instance.isInlined && (node.kind == NodeKind::Input || node.kind == NodeKind::Output);
            if (isBound || m_facts[index].isHidden || slotOf(id, index).box != kNone || isFoldedWeight(node))
                continue;
            if (m_facts[index].fold != kNone)
                addFoldBox(id, index, m_facts[index].fold);
            else if (!isAbsorbed(index))
                addNode(id, index,
                        hasBlocks ? m_scene.frameOfBlock(m_scene.blocks->blockOfNode[index]) : instance.frame);
        }
    }

    /// A node that is singled out keeps its box, and so does a pick whose tuple is not shown.
    bool isAbsorbed(Index node) const
    {
        const Index tuple = m_absorbed.tupleOf(node);
        return m_absorbed.contains(node) && node != m_options.exploration.focus.node
               && (tuple == kNone || !m_facts[m_graph.values[tuple].producer].isHidden);
    }

    /// A pick shows in the box of its tuple, and what rearranges a weight in the box of that weight.
    void placeAbsorbedNodes()
    {
        std::vector<Index>& boxes = m_scene.boxOfNode;
        for (Index node = 0; m_options.isCompact && node < boxes.size(); ++node) {
            if (!isAbsorbed(node) || m_facts[node].isHidden)
                continue;
            const Index tuple = m_absorbed.tupleOf(node);
            if (boxes[node] == kNone)
                boxes[node] = boxes[tuple == kNone ? m_absorbed.weightOf(node) : m_graph.values[tuple].producer];
            for (const Operand& operand : m_graph.operandsOf(m_graph.nodes[node])) {
                if (operand.value != kNone && tuple == kNone && boxes[m_graph.values[operand.value].producer] == kNone)
                    boxes[m_graph.values[operand.value].producer] = boxes[node];
            }
        }
    }

    void addFoldBox(Index instance, Index node, Index fold)
    {
        SceneBox closed{.node = node, .fold = fold, .frame = m_instances[instance].frame};
        if (const Index block = m_scene.folds[fold].block; block != kNone) {
            closed.node = m_scene.blocks->blocks[block].firstNode;
            closed.frame = m_scene.frameOfBlock(m_scene.blocks->blocks[block].parent);
        }
        const Index box = addBox(closed, instance);
        for (const Index member : m_scene.folds[fold].nodes) {
            if (m_graph.nodes[member].function == m_instances[instance].function)
                slotOf(instance, member).box = box;
            if (m_scene.boxOfNode[member] == kNone)
                m_scene.boxOfNode[member] = box;
        }
    }

    void addNode(Index instance, Index index, Index frame)
    {
        const Node& node = m_graph.nodes[index];
        const std::span<const Index> bodies = m_graph.bodiesOf(node);
        // A kernel has no dataflow to show, and a recursive call would never end.
        const bool canExpand = !bodies.empty() && std::ranges::all_of(bodies, [&](Index body) {
            return m_graph.functions[body].kind != FunctionKind::Kernel && !m_graph.nodesOf[body].empty()
                   && enclosing(instance, body) == kNone;
        });
        const bool hasRoom = canExpand && hasRoomFor(instance, bodies);
        const bool isWanted = canExpand && m_options.exploration.expands(index);
        m_scene.refusedExpansions += isWanted && !hasRoom;
        const bool expands = isWanted && hasRoom;
        const bool isInlined = expands && canInline(node);
        if (!isInlined) {
            slotOf(instance, index).box = addBox({.node = index,
                                                  .frame = frame,
                                                  .hasBody = !bodies.empty() && !expands,
                                                  .canExpand = hasRoom && !expands && m_options.offersExpansion},
                                                 instance);
        }
        if (!expands)
            return;
        slotOf(instance, index).firstBody = m_instances.size();
        if (!m_scene.frameOfNode.contains(index))
            m_scene.frameOfNode.insert(index, m_scene.frames.size());
        for (const Index body : bodies) {
            addInstance({body, instance, index, addFrame(m_describer.frameOf(index, body), frame),
                         m_instances[instance].depth + 1, isInlined});
        }
    }

    bool hasRoomFor(Index instance, std::span<const Index> bodies) const
    {
        std::size_t needed = m_slots.size();
        for (const Index body : bodies)
            needed += m_graph.nodesOf[body].size();
        return m_instances[instance].depth < kDeepestExpansion && needed <= m_graph.nodes.size() + kMostRepeatedNodes;
    }

    bool canInline(const Node& node)
    {
        if (node.bodies.count != 1 || (node.kind != NodeKind::Call && node.kind != NodeKind::Operator))
            return false;
        const FunctionFacts& body = factsOf(m_graph.bodies[node.bodies.first]);
        return body.makesItsOutputs && body.inputCount == node.operands.count && !body.outputs.empty()
               && body.outputs.size() == node.results.count;
    }

    /// Climbs out through the inputs of inlined calls, then down through their outputs.
    Source sourceOf(Index instance, Index value)
    {
        Index pick = kNone;
        while (value != kNone) {
            const Index producer = m_graph.values[value].producer;
            const Node& node = m_graph.nodes[producer];
            if (m_absorbed.weightOf(producer) != kNone && isAbsorbed(producer))
                return {value};
            instance = enclosing(instance, node.function);
            if (instance == kNone)
                return {value, capturedBox(producer)};
            const Instance& owner = m_instances[instance];
            const Slot slot = slotOf(instance, producer);
            if (owner.isInlined && node.kind == NodeKind::Input) {
                value = m_graph.operandsOf(m_graph.nodes[owner.holder])[m_facts[producer].parameter].value;
                instance = owner.parent;
            } else if (slot.box == kNone && slot.firstBody != kNone) {
                instance = slot.firstBody;
                value = valueOfOutput(factsOf(m_instances[instance].function).outputs[value - node.results.first]);
            } else if (slot.box == kNone && isAbsorbed(producer) && !m_facts[producer].isHidden) {
                pick = pick == kNone ? producer : pick;
                value = m_absorbed.tupleOf(producer);
            } else {
                return {value, slot.box, pick};
            }
        }
        return {};
    }

    Index valueOfOutput(Index output) const
    {
        const std::span<const Operand> operands = m_graph.operandsOf(m_graph.nodes[output]);
        return operands.empty() ? kNone : operands.front().value;
    }

    Index capturedBox(Index node)
    {
        if (!m_capturedBoxes.contains(node))
            m_capturedBoxes.insert(node, isFoldedWeight(m_graph.nodes[node]) ? kNone : addBox({node}, kNone));
        return m_capturedBoxes.value(node);
    }

    /// Gives the box its rows and its incoming edges, which may add boxes for captured values.
    void fill(Index index)
    {
        SceneBox& box = m_scene.boxes[index];
        const Node& node = m_graph.nodes[box.node];
        box.rows.first = m_scene.rows.size();
        if (box.fold != kNone) {
            fillFold(index, box);
        } else {
            if (const QString time = m_options.times.value(box.node); !time.isEmpty())
                m_scene.rows.push_back({u"time"_s, time});
            connectOperands(index, node);
            connectBodies(index, box.node);
            const DifferingRows differing = m_options.differences.value(box.node);
            if (m_options.showsAttributes && node.kind == NodeKind::Operator)
                m_describer.addAttributeRows(node, m_scene.rows, namesOf(differing));
            addDifferences(box, differing);
        }
        box.rows.count = m_scene.rows.size() - box.rows.first;
    }

    static QStringList namesOf(const DifferingRows& differing)
    {
        QStringList names;
        for (const auto& row : differing)
            names << row.first;
        return names;
    }

    void addDifferences(const SceneBox& box, const DifferingRows& differing)
    {
        for (const auto& [name, value] : differing) {
            const auto rows = std::span(m_scene.rows).subspan(box.rows.first);
            const auto found = std::ranges::find(rows, name, &SceneRow::name);
            SceneRow& row = found == rows.end() ? m_scene.rows.emplace_back(SceneRow{name}) : *found;
            row.value = value;
            row.differs = true;
        }
    }

    void fillFold(Index index, SceneBox& box)
    {
        const Fold& fold = m_scene.folds[box.fold];
        const Index blockSize = m_blockSizes[box.fold];
        if (fold.block == kNone)
            m_describer.describeFold(box, fold, blockSize ? fold.nodes.back() : kNone);
        else
            m_describer.describeBlock(box, m_scene.blocks->blocks[fold.block]);
        m_describer.addOperatorRows(std::span(fold.nodes).first(blockSize), m_scene.rows);
        QSet<Index> seen;
        for (const Index member : fold.nodes) {
            for (const Operand& operand : m_graph.operandsOf(m_graph.nodes[member]))
                connectOnce(operand.value, index, seen);
            for (const Index body : m_graph.bodiesOf(m_graph.nodes[member])) {
                for (const Index value : allCapturesOf(m_graph, body))
                    connectOnce(value, index, seen);
            }
        }
    }

    void connectOperands(Index box, const Node& node)
    {
        const std::size_t firstRow = m_scene.rows.size();
        Index weights = 0;
        Index picks = 0;
        Index hidden = 0;
        for (const Operand& operand : m_graph.operandsOf(node)) {
            const Source source = sourceOf(m_instanceOfBox[box], operand.value);
            if (source.value == kNone)
                continue;
            const Index producer = m_graph.values[source.value].producer;
            if (connect(source, box)) {
                if (needsPickRow(source) && ++picks <= kMostWeightRows)
                    m_scene.rows.push_back(m_describer.pickRow(operand, source.pick));
            } else if (foldedWeightOf(producer) == kNone) {
                ++hidden;
            } else if (++weights <= kMostWeightRows) {
                m_scene.rows.push_back(m_describer.weightRow(operand, foldedWeightOf(producer), producer));
            }
        }
        if (m_options.isCompact)
            CompactText::mergeWeightRows(m_scene.rows, firstRow);
        if (weights > kMostWeightRows)
            m_scene.rows.push_back({u"and %1 more"_s.arg(weights - kMostWeightRows)});
        if (hidden && m_options.onlyNodes.empty())
            m_scene.rows.push_back({counted(hidden, u"input"_s) + u" not shown"_s});
    }

    /// The folded weight that the node is or rearranges, or kNone.
    Index foldedWeightOf(Index node) const
    {
        return isFoldedWeight(m_graph.nodes[node]) ? node : isAbsorbed(node) ? m_absorbed.weightOf(node) : kNone;
    }

    /// The first item goes without saying where no other is used.
    bool needsPickRow(Source source) const
    {
        const auto takesFirst = [&](Index user) { return pickedItem(m_graph, m_graph.nodes[user]) == 0; };
        return source.pick != kNone
               && !std::ranges::all_of(m_graph.usersOf[m_absorbed.tupleOf(source.pick)], takesFirst);
    }

    /// A closed holder uses what its bodies capture, and an expanded one what they give.
    void connectBodies(Index box, Index holder)
    {
        Index inner = slotOf(m_instanceOfBox[box], holder).firstBody;
        QSet<Index> seen;
        for (const Index body : m_graph.bodiesOf(m_graph.nodes[holder])) {
            if (inner == kNone) {
                for (const Index value : allCapturesOf(m_graph, body))
                    connectOnce(value, box, seen);
                continue;
            }
            for (const Index output : factsOf(body).outputs) {
                if (const Index from = slotOf(inner, output).box; from != kNone && valueOfOutput(output) != kNone)
                    addEdge({from, box}, valueOfOutput(output));
            }
            ++inner;
        }
    }

    void connectOnce(Index value, Index box, QSet<Index>& seen)
    {
        const Source source = sourceOf(m_instanceOfBox[box], value);
        const bool isInner = source.box == box && m_scene.boxes[box].fold != kNone;
        if (source.value != kNone && !isInner && !seen.contains(value)) {
            seen.insert(value);
            connect(source, box);
        }
    }

    /// False if the value has no box to come from.
    bool connect(Source source, Index box)
    {
        const Index producer = m_graph.values[source.value].producer;
        if (source.box == kNone) {
            const Index weight = foldedWeightOf(producer);
            for (const Index node : {producer, weight}) {
                if (weight != kNone && m_scene.boxOfNode[node] == kNone)
                    m_scene.boxOfNode[node] = box;
            }
            return false;
        }
        // One edge stands for all that go between a block and another box.
        const bool touchesBlock = m_scene.blockOf(source.box) != kNone || m_scene.blockOf(box) != kNone;
        if (touchesBlock && std::exchange(m_lastUserOfBox[source.box], box + 1) == box + 1)
            return true;
        addEdge({source.box, box, portOf(source)},
                source.pick == kNone ? source.value : m_graph.nodes[source.pick].results.first);
        return true;
    }

    void addEdge(LayoutEdge edge, Index value)
    {
        m_scene.edges.push_back(edge);
        m_scene.valueOfEdge.push_back(value);
    }

    Index portOf(Source source) const
    {
        const Node& producer = m_graph.nodes[m_graph.values[source.value].producer];
        if (m_scene.boxes[source.box].fold != kNone)
            return m_scene.blockOf(source.box) == kNone ? source.value : 0;
        return source.pick == kNone ? source.value - producer.results.first
                                    : pickedItem(m_graph, m_graph.nodes[source.pick]);
    }

    const Graph& m_graph;
    const SceneOptions& m_options;
    Progress& m_progress;
    AbsorbedNodes m_absorbed;
    BoxDescriber m_describer;
    Scene m_scene;
    std::vector<NodeFacts> m_facts;
    std::map<Index, FunctionFacts> m_functions;
    std::vector<Instance> m_instances;
    std::vector<Slot> m_slots;
    std::vector<Index> m_instanceOfBox; ///< kNone for a captured value
    std::vector<Index> m_blockSizes;    ///< by fold; 0 unless it is a repeat
    QHash<Index, Index> m_capturedBoxes;
    QHash<Index, Index> m_lastUserOfBox; ///< plus one
};

} // namespace

Index Scene::frameOfBlock(Index block) const
{
    // The frames of blocks come first, and are few.
    for (Index frame = 0; frame < frames.size() && frames[frame].block != kNone; ++frame) {
        if (frames[frame].block == block)
            return frame;
    }
    return kNone;
}

Index Scene::cutEdgeCount() const
{
    return static_cast<Index>(std::ranges::count_if(layout.edges, &EdgeRoute::isCut));
}

QString Scene::idOf(Index box) const
{
    const QString& id = nodeOf(box).id;
    return isFirstBox(box) ? id : u"%1 in %2"_s.arg(id).arg(boxes[box].frame);
}

QString Scene::timeOf(Index box) const
{
    return boxes[box].style == SceneBox::Style::Operator ? times.value(boxes[box].node) : QString();
}

QColor Scene::heatOf(Index box) const
{
    const bool takesHeat = boxes[box].style == SceneBox::Style::Operator || boxes[box].style == SceneBox::Style::Block;
    return heat && takesHeat ? heat->colors[boxes[box].node] : QColor();
}

Index blockShowing(const Graph& graph, const BlockTree& blocks, Index node)
{
    const Node& shown = graph.nodes[node];
    const auto users =
        shown.isWeight && shown.results.count ? graph.usersOf[shown.results.first] : std::span<const Index>();
    const bool isInUser = !users.empty() && graph.nodes[users.front()].function == shown.function;
    return blocks.blockOfNode[isInUser ? users.front() : node];
}

Scene buildScene(const SnapshotPtr& snapshot, Index function, const SceneOptions& options, Progress& progress)
{
    return SceneBuilder(snapshot, function, options, progress).build();
}

} // namespace irscope

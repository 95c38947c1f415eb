#include "model/formats/marvell/region_serializer.h"

#include "model/core/text.h"

namespace irscope::marvell {
namespace {

QString symbolOfRegion(const Graph& graph, Index region)
{
    const QString symbol = tagOf(graph, region, u"global_symbol");
    return symbol.isEmpty() ? graph.functions[region].name : symbol;
}

class RegionSerializer {
public:
    RegionSerializer(const PartitionedModule& module, Index region, std::vector<Diagnostic>& notes, Progress& progress)
        : m_module(module)
        , m_graph(module.graph())
        , m_region(region)
        , m_symbol(symbolOfRegion(m_graph, region))
        , m_notes(notes)
        , m_progress(progress)
        , m_writer(m_symbol)
    {
    }

    SerializedRegion run() &&
    {
        try {
            for (const Index input : m_graph.nodesOfKind(m_region, NodeKind::Input)) {
                m_current = &m_graph.nodes[input];
                m_outputsOf[m_current->results.first] =
                    m_writer.addInput(m_current->name, typesOf(*m_current), m_current->record);
            }
            std::vector<OutputRef> heads;
            for (const Index output : m_graph.nodesOfKind(m_region, NodeKind::Output))
                std::ranges::copy(walk(m_graph.nodes[output]), std::back_inserter(heads));
            return std::move(m_writer).finish(heads);
        } catch (const Failure& failure) {
            throw Failure(placeOf(*m_current), failure.diagnostic().message, m_current->record);
        }
    }

private:
    /// A node whose operands are being visited.
    struct Frame {
        const Node* node = nullptr;
        Layer layer;
        std::size_t nextInput = 0;
        std::vector<OutputRef> references;
    };

    QString placeOf(const Node& node) const
    {
        const QString what = node.id == node.title() ? node.id : u"%1 (%2)"_s.arg(node.id, node.title());
        return printable(u"region %1, %2"_s.arg(m_symbol, what));
    }

    Frame frameFor(const Node& node)
    {
        m_current = &node;
        if (node.kind == NodeKind::Operator || node.kind == NodeKind::Call)
            return {&node, readLayer(m_module, node)};
        const bool joins = node.kind == NodeKind::Structure && (node.op == "tuple"_L1 || node.op == "item"_L1);
        if (!joins && node.kind != NodeKind::Output)
            throw Failure(node.kind == NodeKind::Input ? u"this variable is no parameter of the region"_s
                                                       : u"a region can hold only calls, tuples and constants"_s);
        // Nested tuples would lose their structure, and could double in size with each level.
        if (joins && node.op == "tuple"_L1)
            tensorTypesOf(m_graph, node.results.first);
        Frame frame{&node};
        for (const Operand& operand : m_graph.operandsOf(node))
            frame.layer.inputs.push_back({operand.value});
        return frame;
    }

    /// Depth first and left to right, which decides the order of the nodes.
    std::vector<OutputRef> walk(const Node& output)
    {
        std::vector<Frame> stack;
        stack.push_back(frameFor(output));
        while (true) {
            m_progress.poll();
            Frame& frame = stack.back();
            m_current = frame.node;
            if (frame.nextInput == frame.layer.inputs.size()) {
                if (stack.size() == 1)
                    return std::move(frame.references);
                m_outputsOf[frame.node->results.first] = finish(frame);
                stack.pop_back();
                continue;
            }
            const Layer::Input& input = frame.layer.inputs[frame.nextInput];
            const Node& producer = producerOf(m_graph, input.value);
            if (producer.kind == NodeKind::Constant) {
                frame.references.push_back(m_writer.addConstant(m_graph.values[producer.results.first].tensor,
                                                                producer.record, input.role, frame.layer));
            } else if (const auto known = m_outputsOf.constFind(input.value); known != m_outputsOf.constEnd()) {
                frame.references.insert(frame.references.end(), known->begin(), known->end());
            } else {
                stack.push_back(frameFor(producer));
                continue;
            }
            ++frame.nextInput;
        }
    }

    std::vector<OutputRef> finish(Frame& frame)
    {
        const Node& node = *frame.node;
        if (node.kind != NodeKind::Structure)
            return addKernel(frame);
        if (node.op == "tuple"_L1)
            return frame.references;
        const auto index = static_cast<std::size_t>(fieldPickedBy(m_graph, node));
        if (index >= frame.references.size())
            throw Failure(u"its tuple has no such item"_s);
        return {frame.references[index]};
    }

    std::vector<OutputRef> addKernel(Frame& frame)
    {
        for (const QString& warning : frame.layer.warnings)
            m_notes.push_back({Severity::Warning, placeOf(*frame.node), warning, frame.node->record});
        return m_writer.addKernel(std::move(frame.layer), frame.references, typesOf(*frame.node), frame.node->record);
    }

    std::vector<GraphWriter::Output> typesOf(const Node& node) const
    {
        std::vector<GraphWriter::Output> outputs;
        for (const ValueType* type : tensorTypesOf(m_graph, node.results.first))
            outputs.push_back({type->dtype, staticShape(*type)});
        return outputs;
    }

    const PartitionedModule& m_module;
    const Graph& m_graph;
    Index m_region;
    QString m_symbol;
    std::vector<Diagnostic>& m_notes;
    Progress& m_progress;
    const Node* m_current = nullptr; ///< what a failure is about
    QHash<Index, std::vector<OutputRef>> m_outputsOf;
    GraphWriter m_writer;
};

} // namespace

SerializedRegion serializeRegion(const PartitionedModule& module, Index region, std::vector<Diagnostic>& notes,
                                 Progress& progress)
{
    return RegionSerializer(module, region, notes, progress).run();
}

} // namespace irscope::marvell

#include "model/formats/marvell/source_values.h"

#include "model/analysis/nodes_by_record.h"
#include "model/program/ops/movement.h"
#include "model/verify/runnable.h"

namespace irscope::marvell {

SourceValues::SourceValues(const LiftedSource& source)
    : m_graph(source.graph)
    , m_nodes(nodesByRecord(source.graph, source.document.records().count()))
    , m_names(source.program.values.size())
    , m_namesInFile(m_names.size())
{
    for (const Index argument : source.program.entry().arguments) {
        const program::SsaValue& input = source.program.values[argument];
        const Index node = nodeOf(input.record);
        add(argument,
            !input.name.isEmpty() ? input.name
            : node == kNone       ? u"input"_s
                                  : m_graph.nodes[node].id,
            input.name);
    }
    for (const program::Program::Origin& origin : source.program.origins) {
        const Index index = nodeOf(origin.record);
        if (index == kNone || m_graph.nodes[index].kind == NodeKind::Output)
            continue;
        const Node& node = m_graph.nodes[index];
        const std::vector<Index> values = source.program.valuesIn(origin.term);
        for (std::size_t field = 0; field < values.size(); ++field) {
            if (m_names[values[field]].isEmpty())
                add(values[field], tensorName(node, field, values.size()),
                    field < node.results.count ? m_graph.resultsOf(node)[field].name : QString());
        }
    }
}

void SourceValues::add(Index value, const QString& name, const QString& fileName)
{
    QString unique = name;
    while (m_byName.contains(unique))
        unique = name + u'#' + QString::number(++m_repeats[name] + 1);
    m_byName.insert(unique, value);
    m_names[value] = unique;
    m_namesInFile[value] = fileName;
}

Index SourceValues::nodeRunning(const program::Operation& operation) const
{
    const Index node = nodeOf(operation.record);
    if (node == kNone || operation.op->as<program::Assume>())
        return kNone;
    const NodeKind kind = m_graph.nodes[node].kind;
    return kind == NodeKind::Input || kind == NodeKind::Constant || kind == NodeKind::Output ? kNone : node;
}

} // namespace irscope::marvell

#include "model/formats/tosa/drawing.h"

#include "model/graph/graph_builder.h"

namespace irscope::tosa {
namespace {

ValueType neutralType(const Type& type)
{
    if (isShape(type))
        return ValueType::other(u"shape[%1]"_s.arg(elementCount(type)));
    ValueType neutral = ValueType::tensor(type.dtype.name(), extentsOf(type.shape));
    if (!type.isRanked)
        neutral.shape.reset();
    return neutral;
}

class GraphMaker {
public:
    GraphMaker(const TosaProgram& program, const Module* module, Progress& progress)
        : m_program(program)
        , m_module(module)
        , m_progress(progress)
        , m_graphValues(program.values.size(), kNone)
        , m_nodes(program.operations.size(), kNone)
    {
    }

    Graph make(std::vector<Attribute> modelAttributes) &&
    {
        m_progress.beginStage(u"Building the graph"_s);
        for (Index region = 0; region < m_program.regions.size(); ++region)
            addNodes(region);
        for (const Variable& variable : m_program.variables) {
            if (m_graphValues[variable.value] == kNone)
                addSource(variable.value, {.kind = NodeKind::Structure, .function = 0, .op = u"variable"_s});
        }
        for (Index region = 0; region < m_program.regions.size(); ++region)
            connect(region);
        m_builder.graph().modelAttributes = m_builder.addAttributes(std::move(modelAttributes));
        m_builder.graph().entry = m_program.regions.empty() ? kNone : 0;
        return std::move(m_builder).finish(m_progress);
    }

private:
    void fill(Index value, Index graphValue)
    {
        const SsaValue& it = m_program.values[value];
        m_graphValues[value] = graphValue;
        const Index type = m_builder.addType(neutralType(it.type));
        Value& filled = m_builder.graph().values[graphValue];
        filled.type = type;
        filled.name = m_module && !m_program.isVariable(value) ? qt(m_module->ssaNames[value]) : it.name;
        filled.tensor = m_program.dataOf(value);
    }

    void addSource(Index value, Node node)
    {
        node.name = m_program.values[value].name;
        node.record = m_program.values[value].record;
        fill(value, m_builder.resultOf(m_builder.addNode(std::move(node))));
    }

    Index addOperation(const Operation& operation, Index function)
    {
        const TosaOperator& op = operatorOf(operation);
        Node node{.function = function, .record = operation.record, .op = op.spelling};
        if (op.isConstant())
            node.kind = NodeKind::Constant;
        else if (!operation.regions.empty())
            node.kind = NodeKind::Control;
        node.isFileOperator = true;
        if (!operation.results.empty())
            node.name = m_program.values[operation.results.front()].name;
        std::vector<Attribute> attributes;
        attributes.reserve(op.attributes.size());
        for (const Attribute& attribute : op.attributes)
            attributes.push_back({attribute.name, readable(attribute.value)});
        node.attributes = m_builder.addAttributes(std::move(attributes));

        const Index added = m_builder.addNode(std::move(node), static_cast<Index>(operation.results.size()));
        for (Index result = 0; result < operation.results.size(); ++result)
            fill(operation.results[result], m_builder.resultOf(added, result));
        m_builder.setBodies(added, operation.regions);
        return added;
    }

    void addNodes(Index index)
    {
        const Region& region = m_program.regions[index];
        const Index function =
            m_builder.addFunction({.name = region.name,
                                   .kind = m_program.isNested(index) ? FunctionKind::Region : FunctionKind::Global,
                                   .record = region.record});
        for (const Index argument : region.arguments)
            addSource(argument, {.kind = NodeKind::Input, .function = function});
        for (const Index operation : region.operations) {
            m_progress.report(m_builder.graph().nodes.size(), m_program.values.size() + m_nodes.size());
            m_nodes[operation] = addOperation(m_program.operations[operation], function);
        }
    }

    Index graphValue(Index value) const { return value == kNone ? kNone : m_graphValues[value]; }

    void connect(Index function)
    {
        const Region& region = m_program.regions[function];
        for (const Index index : region.operations) {
            m_progress.poll();
            const Operation& operation = m_program.operations[index];
            const Signature* signature = operatorOf(operation).signature;
            std::vector<Operand> operands;
            for (const Index value : operation.operands) {
                const Role* role = signature ? Signature::roleAt(signature->operands, operands.size()) : nullptr;
                operands.push_back({graphValue(value), role ? qt(role->name) : QString()});
            }
            m_builder.setOperands(m_nodes[index], operands);
        }
        for (const Index result : region.results) {
            const QString name = result == kNone ? QString() : m_program.values[result].name;
            m_builder.addOutput(function, graphValue(result), name,
                                m_module ? m_module->endRecords[function] : region.record);
        }
    }

    const TosaProgram& m_program;
    const Module* m_module;
    Progress& m_progress;
    GraphBuilder m_builder;
    std::vector<Index> m_graphValues;
    std::vector<Index> m_nodes;
};

} // namespace

Graph drawFile(const TosaProgram& file, Progress& progress)
{
    return GraphMaker(file, nullptr, progress).make({});
}

Graph drawModule(const Module& module, Progress& progress)
{
    return GraphMaker(module.program, &module, progress)
        .make({{u"tosa.description"_s, {module.description()}},
               {u"tosa.fbs_version"_s, {module.program.version.text()}}});
}

} // namespace irscope::tosa

#include "model/formats/tosa/program.h"

#include "model/core/text.h"
#include "model/graph/graph_builder.h"

namespace irscope::tosa {
namespace {

constexpr qsizetype kLongestQuote = 80;

ValueType neutralType(const Type& type)
{
    if (type.isShape())
        return ValueType::other(u"shape[%1]"_s.arg(type.elementCount()));
    ValueType neutral = ValueType::tensor(type.element ? qt(type.element->dtype) : QString(), type.shape);
    if (!type.isRanked)
        neutral.shape.reset();
    return neutral;
}

class GraphMaker {
public:
    GraphMaker(const Program& program, Progress& progress)
        : m_program(program)
        , m_progress(progress)
        , m_graphValues(program.values.size(), kNone)
        , m_nodes(program.operations.size(), kNone)
    {
    }

    Graph make(std::vector<Attribute> modelAttributes) &&
    {
        m_progress.beginStage(u"Building the graph"_s);
        for (const Body& body : m_program.bodies)
            addNodes(body);
        for (const Index variable : m_program.variables) {
            if (m_graphValues[variable] == kNone)
                addSource(variable, {.kind = NodeKind::Structure, .function = 0, .op = u"variable"_s});
        }
        for (Index body = 0; body < m_program.bodies.size(); ++body)
            connect(body);
        m_builder.graph().modelAttributes = m_builder.addAttributes(std::move(modelAttributes));
        m_builder.graph().entry = m_program.bodies.empty() ? kNone : 0;
        return std::move(m_builder).finish(m_progress);
    }

private:
    void fill(Index value, Index graphValue)
    {
        const Value& it = m_program.values[value];
        m_graphValues[value] = graphValue;
        const Index type = m_builder.addType(neutralType(it.type));
        irscope::Value& filled = m_builder.graph().values[graphValue];
        filled.type = type;
        filled.name = decodedText(it.ssaName.empty() ? it.name : it.ssaName);
        filled.tensor = it.data;
    }

    void addSource(Index value, Node node)
    {
        node.name = decodedText(m_program.values[value].name);
        node.record = m_program.values[value].record;
        fill(value, m_builder.resultOf(m_builder.addNode(std::move(node))));
    }

    Index addOperation(const Operation& operation, Index function)
    {
        Node node{.function = function, .record = operation.record, .op = operation.name};
        if (operation.isConstant())
            node.kind = NodeKind::Constant;
        else if (!operation.bodies.empty())
            node.kind = NodeKind::Control;
        node.isFileOperator = true;
        if (!operation.results.empty())
            node.name = decodedText(m_program.values[operation.results.front()].name);
        std::vector<Attribute> attributes;
        for (const Setting& setting : operation.settings)
            attributes.push_back(setting.toAttribute());
        node.attributes = m_builder.addAttributes(std::move(attributes));

        const Index added = m_builder.addNode(std::move(node), static_cast<Index>(operation.results.size()));
        for (Index result = 0; result < operation.results.size(); ++result)
            fill(operation.results[result], m_builder.resultOf(added, result));
        m_builder.setBodies(added, operation.bodies);
        return added;
    }

    void addNodes(const Body& body)
    {
        const Index function =
            m_builder.addFunction({.name = decodedText(body.name),
                                   .kind = body.isNested ? FunctionKind::Region : FunctionKind::Global,
                                   .record = body.record});
        for (const Index argument : body.arguments)
            addSource(argument, {.kind = NodeKind::Input, .function = function});
        for (const Index operation : body.operations) {
            m_progress.report(m_builder.graph().nodes.size(), m_program.values.size() + m_nodes.size());
            m_nodes[operation] = addOperation(m_program.operations[operation], function);
        }
    }

    Index graphValue(Index value) const { return value == kNone ? kNone : m_graphValues[value]; }

    void connect(Index function)
    {
        const Body& body = m_program.bodies[function];
        for (const Index index : body.operations) {
            m_progress.poll();
            const Operation& operation = m_program.operations[index];
            std::vector<Operand> operands;
            for (const Index value : operation.operands) {
                const Role* role = operation.form ? Form::roleAt(operation.form->operands, operands.size()) : nullptr;
                operands.push_back({graphValue(value), role ? qt(role->name) : QString()});
            }
            m_builder.setOperands(m_nodes[index], operands);
        }
        for (const Index result : body.results) {
            const QString name = result == kNone ? QString() : decodedText(m_program.values[result].name);
            m_builder.addOutput(function, graphValue(result), name,
                                body.endRecord == kNone ? body.record : body.endRecord);
        }
    }

    const Program& m_program;
    Progress& m_progress;
    GraphBuilder m_builder;
    std::vector<Index> m_graphValues;
    std::vector<Index> m_nodes;
};

} // namespace

const Setting* Operation::find(std::string_view field) const
{
    const auto found = std::ranges::find(settings, field, &Setting::name);
    return found == settings.end() ? nullptr : &*found;
}

Integers Operation::numbers(std::string_view field) const
{
    const Setting* setting = find(field);
    const auto* number = setting ? std::get_if<std::int64_t>(&setting->value) : nullptr;
    return number ? Integers{*number} : get<Integers>(field);
}

Index Operation::ownerOf(const MovedField& moved) const
{
    const std::vector<Role>& roles = signature->before1.value().operands;
    const auto found = std::ranges::find(roles, moved.type, &Role::name);
    return found == roles.end() ? results.front() : operands[found - roles.begin()];
}

std::size_t Operation::settingBytes() const
{
    std::size_t size = 0;
    for (const Setting& setting : settings) {
        size += get<Integers>(setting.name).size() + get<Text>(setting.name).bytes.size()
                + get<Bytes>(setting.name).bytes.size();
    }
    return size;
}

void Operation::become(std::string_view op)
{
    signature = findSignature(op);
    form = signature->from1 ? &*signature->from1 : nullptr;
    name = qt(op);
}

void Operation::set(std::string_view field, Setting::Variant value)
{
    const auto found = std::ranges::find(settings, field, &Setting::name);
    (found == settings.end() ? settings.emplace_back() : *found) = {field, std::move(value)};
}

std::optional<Setting> Operation::take(std::string_view field)
{
    const auto found = std::ranges::find(settings, field, &Setting::name);
    if (found == settings.end())
        return {};
    Setting taken = std::move(*found);
    settings.erase(found);
    return taken;
}

std::size_t Program::usedBodyCount() const
{
    return bodies.empty()
               ? 0
               : std::ranges::find(bodies.begin() + 1, bodies.end(), false, &Body::isNested) - bodies.begin();
}

Index Program::addValue(Value value)
{
    values.push_back(std::move(value));
    return static_cast<Index>(values.size() - 1);
}

Index Program::addOperation(Operation operation)
{
    operations.push_back(std::move(operation));
    return static_cast<Index>(operations.size() - 1);
}

QString Program::describe(const Operation& operation) const
{
    const std::string_view name = operation.results.empty() ? "" : values[operation.results.front()].name;
    return name.empty() ? operation.name : operation.name + u' ' + quoted(name);
}

std::optional<Integers> Program::constantOf(Index value) const
{
    const Value& it = values[value];
    if (it.producer == kNone || !operations[it.producer].isConstant() || !it.data
        || it.type.element->kind == Element::Kind::Opaque)
        return {};
    Integers contents(it.type.elementCount());
    for (std::size_t position = 0; position < contents.size(); ++position)
        contents[position] = Scalar::read(*it.type.element, it.data->stored, position).content;
    return contents;
}

Graph Program::toGraph(std::vector<Attribute> modelAttributes, Progress& progress) const
{
    return GraphMaker(*this, progress).make(std::move(modelAttributes));
}

QString quoted(std::string_view name)
{
    return u'"' + elided(printable(name.substr(0, 4 * kLongestQuote)), kLongestQuote) + u'"';
}

} // namespace irscope::tosa

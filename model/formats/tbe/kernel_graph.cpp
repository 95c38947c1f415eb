#include "model/formats/tbe/kernel_graph.h"

#include "model/core/text.h"
#include "model/formats/tbe/kernel_links.h"
#include "model/formats/tbe/operator_table.h"
#include "model/graph/graph_builder.h"

#include <QRegularExpression>

namespace irscope::tbe {
namespace {

/// "Conv2D-op557" for "Default/network/conv1/Conv2D-op557". Empty for a name without a path.
QString lastPart(const QString& name)
{
    return name.contains(u'/') ? name.section(u'/', -1) : QString();
}

ValueType typeOf(const Descriptor& tensor)
{
    const std::optional<Shape>& shape = tensor.originalShape ? tensor.originalShape : tensor.deviceShape;
    ValueType type = shape ? ValueType::tensor(tensor.dtype, *shape) : ValueType{.dtype = tensor.dtype};
    type.layout = tensor.format;
    if (tensor.deviceShape && tensor.deviceShape != shape)
        type.layout += shapeText(*tensor.deviceShape);
    return type;
}

/// A single operator's inputs are named after their slots. A fusion's are not, so the table has to tell.
QStringList rolesOfInputs(const KernelEntry& entry, Kernel::Kind kind)
{
    static const QRegularExpression kSuffix(u"_(0|optional_|dynamic_(\\d+))$"_s);
    QStringList roles;
    const auto add = [&](const QString& slot, const QString& member) {
        roles << (member.isEmpty() ? slot : slot + u'[' + member + u']');
    };
    if (kind != Kernel::Kind::Fusion) {
        for (const Descriptor& input : entry.inputs) {
            const QRegularExpressionMatch suffix = kSuffix.match(input.name);
            add(input.name.chopped(suffix.capturedLength()), suffix.captured(2));
        }
        return roles;
    }
    const OperatorSpec* op = findOperatorByFunction(entry.functionName);
    const auto slotOf = op ? slotsOfTensors(op->inputs, entry.inputs.size()) : std::vector<const Slot*>();
    for (std::size_t position = 0; position < entry.inputs.size(); ++position) {
        const AttributeValue* member = findAttribute(entry.inputs[position].fields, u"dyn_index");
        add(position < slotOf.size() ? slotOf[position]->name : u"input %1"_s.arg(position),
            member ? member->text() : QString());
    }
    return roles;
}

class KernelGraphBuilder {
public:
    KernelGraphBuilder(const Kernel& kernel, Progress& progress)
        : m_kernel(kernel)
        , m_links(kernel)
        , m_progress(progress)
        , m_function(m_builder.addFunction({.name = kernel.name}))
    {
    }

    Graph build() &&
    {
        m_builder.graph().modelAttributes = m_builder.addAttributes(m_kernel.attributes);
        for (const auto& [entry, tensor] : m_links.inputs())
            addInput(m_kernel.entries[entry].record, *tensor);
        std::vector<std::pair<Index, const KernelEntry*>> operators;
        for (const KernelEntry& entry : m_kernel.entries) {
            if (!entry.isData)
                operators.emplace_back(addOperator(entry), &entry);
        }
        for (const auto& [node, entry] : operators)
            connect(node, *entry);
        for (const TensorPlace place : m_links.outputs()) {
            const Descriptor& tensor = tensorAt(place);
            const Index record = m_kernel.entries[place.entry].record;
            const Index node = m_builder.addOutput(m_function, m_values.value(&tensor), tensor.name, record);
            m_builder.graph().nodes[node].label = lastPart(tensor.name);
        }
        return std::move(m_builder).finish(m_progress);
    }

private:
    const Descriptor& tensorAt(TensorPlace place) const { return m_kernel.entries[place.entry].outputs[place.output]; }

    void describe(Index value, const Descriptor& tensor)
    {
        m_progress.poll();
        const Index type = m_builder.addType(typeOf(tensor));
        const Range fields = m_builder.addAttributes(tensor.fields);
        Value& result = m_builder.graph().values[value];
        result = {result.producer, type, tensor.name, tensor.constant, fields};
        m_values.insert(&tensor, value);
    }

    void addInput(Index record, const Descriptor& tensor)
    {
        const Index node = m_builder.addNode({.kind = tensor.constant ? NodeKind::Constant : NodeKind::Input,
                                              .function = m_function,
                                              .record = record,
                                              .name = tensor.name,
                                              .label = lastPart(tensor.name)});
        describe(m_builder.resultOf(node), tensor);
    }

    Index addOperator(const KernelEntry& entry)
    {
        const Index node = m_builder.addNode({.function = m_function,
                                              .record = entry.record,
                                              .name = entry.name,
                                              .op = entry.type,
                                              .attributes = m_builder.addAttributes(entry.attributes)},
                                             std::ranges::count_if(entry.outputs, isPresent));
        Index value = m_builder.resultOf(node);
        for (const Descriptor& output : entry.outputs) {
            if (isPresent(output))
                describe(value++, output);
        }
        return node;
    }

    void connect(Index node, const KernelEntry& entry)
    {
        const QStringList roles = rolesOfInputs(entry, m_kernel.kind);
        std::vector<Operand> operands;
        for (const Descriptor& input : entry.inputs) {
            const TensorPlace source = m_links.sourceOf(input);
            const Descriptor* tensor = source.exists() ? &tensorAt(source) : &input;
            operands.push_back({m_values.value(tensor, kNone), roles[std::ssize(operands)]});
        }
        m_builder.setOperands(node, operands);
    }

    const Kernel& m_kernel;
    const KernelLinks m_links;
    Progress& m_progress;
    GraphBuilder m_builder;
    Index m_function;
    QHash<const Descriptor*, Index> m_values;
};

} // namespace

Graph graphOfKernel(const Kernel& kernel, Progress& progress)
{
    return KernelGraphBuilder(kernel, progress).build();
}

} // namespace irscope::tbe

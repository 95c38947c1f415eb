#include "model/formats/marvell/backend_steps.h"

#include "model/core/text.h"
#include "model/formats/marvell/export_changes.h"
#include "model/formats/marvell/file_text.h"
#include "model/formats/marvell/kernel_facts.h"
#include "model/formats/marvell/region_check.h"

namespace irscope::marvell {
namespace {

/// Takes one node at a time through both steps.
class BackendSteps {
public:
    BackendSteps(const NodeList& graph, const BackendRequest& request, std::vector<Diagnostic>& notes)
        : m_graph(graph)
        , m_request(request)
        , m_notes(notes)
        , m_positions(graph.size(), kNone)
    {
    }

    BackendFiles run(Progress& progress) &&;

private:
    struct Kernel {
        Index source = kNone;
        QStringList constants; ///< the names of its const inputs
    };

    void numberNodes();
    void addInput(Index node);
    void addKernel(Index node);
    void addToBackend(const QJsonObject& members);
    QJsonObject flattenedAttributes(Index node, QJsonObject& members);
    void nameConstantsUsed(const Kernel& kernel, QJsonObject& attributes);
    QJsonValue renumbered(OutputRef ref, Index user, const QString& subject);
    QJsonObject rootFields();
    void renameConstants(const Kernel& kernel, QJsonObject& attributes);
    void addBareConstants(std::span<const NamedTensor> constants);
    QString nameOf(Index node) const { return m_graph.partsOf(node).name.toString(); }
    Change changeAt(Index node, const QString& field, const QString& before, const QString& after) const;
    Diagnostic noteAt(Index node, const QString& message) const;
    [[noreturn]] void refuse(Index node, const QString& cause) const;

    const NodeList& m_graph;
    const BackendRequest& m_request;
    std::vector<Diagnostic>& m_notes;
    std::shared_ptr<ExportChanges> m_changes = std::make_shared<ExportChanges>();
    std::vector<Index> m_order;     ///< the graph's inputs, then its kernels
    std::vector<Index> m_positions; ///< by node of the graph; kNone for a constant
    Index m_inputCount = 0;
    QJsonArray m_shapes; ///< of each written node's first output
    QJsonArray m_dtypes;
    QHash<QString, const Tensor*> m_unwritten;
    NodesWriter m_backend;
    NodesWriter m_nodes;
    ConstsWriter m_consts;
};

BackendFiles BackendSteps::run(Progress& progress) &&
{
    for (const NamedTensor& constant : m_request.constants.value_or(std::span<const NamedTensor>()))
        m_unwritten.insert(constant.name, constant.tensor.get());
    numberNodes();
    for (const Index node : m_order) {
        progress.report(m_positions[node], m_order.size());
        m_positions[node] < m_inputCount ? addInput(node) : addKernel(node);
    }
    const QJsonObject root = rootFields();
    BackendFiles files{.changes = m_changes};
    if (m_request.wantsBackendFile)
        files.backend = std::move(m_backend).text(root);
    if (m_request.constants) {
        addBareConstants(*m_request.constants);
        files.nodes = std::move(m_nodes).text(root);
        files.consts = std::move(m_consts).text();
    }
    m_changes->makeGroups();
    return files;
}

Diagnostic BackendSteps::noteAt(Index node, const QString& message) const
{
    Diagnostic note = m_graph.problemAt(node, message, Severity::Warning);
    note.place = u"region %1, %2"_s.arg(printable(symbolOf(m_graph)), note.place);
    note.record = node == kNone ? kNone : m_request.sourceRecords[node];
    return note;
}

void BackendSteps::refuse(Index node, const QString& cause) const
{
    const Diagnostic note = noteAt(node, cause);
    throw Failure(note.place, cause, note.record);
}

Change BackendSteps::changeAt(Index node, const QString& field, const QString& before, const QString& after) const
{
    if (node == kNone)
        return {field, before, after};
    const QString name = printable(nameOf(node));
    return {field.isEmpty() ? name : name + u' ' + field, before, after, m_request.sourceRecords[node],
            m_positions[node]};
}

void BackendSteps::numberNodes()
{
    std::vector<Index> kernels;
    for (Index node = 0; node < m_graph.size(); ++node) {
        const NodeList::Parts parts = m_graph.partsOf(node);
        if (parts.op.utf8() != "const") {
            (parts.op.utf8() == "input" ? m_order : kernels).push_back(node);
            continue;
        }
        const ValueType type = outputTypeOf(parts.settings.front().toValue().toObject(), 0, true).value_or(ValueType());
        m_changes->add(ExportChanges::ConstantRemoved, changeAt(node, {}, printable(type.text()), {}));
    }
    m_inputCount = static_cast<Index>(m_order.size());
    m_order.insert(m_order.end(), kernels.begin(), kernels.end());
    for (Index position = 0; position < m_order.size(); ++position)
        m_positions[m_order[position]] = position;
}

QJsonObject BackendSteps::flattenedAttributes(Index node, QJsonObject& members)
{
    QJsonObject flat = members.take("attrs"_L1).toObject();
    for (auto attribute = flat.begin(); attribute != flat.end(); ++attribute) {
        const QJsonValue value = attribute.value();
        const QJsonArray outer = value.toArray();
        if (const QJsonValue inner = outer.first(); outer.size() == 1 && inner.isArray())
            attribute.value() = inner;
        else if (!value.isString())
            refuse(node,
                   u"its attribute %1 is %2, not a list in a list"_s.arg(printable(attribute.key()), jsonText(value)));
    }
    const QString shape = jsonText(flat.value("shape"_L1));
    m_changes->add(ExportChanges::Flattened,
                   changeAt(node, u"attrs"_s, u"shape: [%1], …"_s.arg(shape), u"shape: %1, …"_s.arg(shape)));
    return flat;
}

void BackendSteps::addToBackend(const QJsonObject& members)
{
    m_shapes.append(members["attrs"_L1]["shape"_L1][0]);
    m_dtypes.append(members["attrs"_L1]["dtype"_L1][0]);
    if (m_request.wantsBackendFile)
        m_backend.add(members);
}

void BackendSteps::addInput(Index node)
{
    QJsonObject members = m_graph.node(node);
    QJsonObject attributes = flattenedAttributes(node, members);
    const QString id = QString::number(m_positions[node]);
    const QString layout = attributes.value("shape"_L1)[0].toArray().size() == 2 ? u"NC"_s : u"NCHW"_s;
    attributes.insert("layer_name"_L1, QJsonArray{u"input"_s});
    attributes.insert("data_layout"_L1, QJsonArray{layout});
    members.insert("attrs"_L1, attributes);
    members.insert("inputs"_L1, QJsonArray());
    members.insert("input_id"_L1, QJsonArray{id});
    addToBackend(members);
    if (m_request.constants)
        m_nodes.add(members);
    m_changes->add(ExportChanges::InputDescribed, changeAt(node, {}, {}, u"input_id %1, %2"_s.arg(id, layout)));
}

QJsonValue BackendSteps::renumbered(OutputRef ref, Index user, const QString& subject)
{
    const Index position = m_positions[ref.node];
    const auto text = [&](Index node) { return u"[%1, %2, 0]"_s.arg(node).arg(ref.output); };
    if (position != ref.node)
        m_changes->add(ExportChanges::Renumbered, changeAt(user, subject, text(ref.node), text(position)));
    return QJsonArray{qint64{position}, qint64{ref.output}, 0};
}

void BackendSteps::nameConstantsUsed(const Kernel& kernel, QJsonObject& attributes)
{
    const QStringList roles = rolesOf(attributes);
    if (!attributes.contains("layer_name"_L1) && roles.isEmpty()) {
        const QString loss = kernel.constants.isEmpty() ? QString() : u", and the nodes will not name its constants"_s;
        m_notes.push_back(noteAt(kernel.source, u"this is a bare operator without a layer_name, which Marvell's "
                                                "compiler may not take"_s
                                                    + loss));
        return;
    }
    if (roles.size() != kernel.constants.size())
        refuse(kernel.source, u"it reads %1 but names %2, so the backend could not tell them apart"_s
                                  .arg(counted(kernel.constants.size(), u"constant"_s))
                                  .arg(roles.size()));
    for (qsizetype position = 0; position < roles.size(); ++position) {
        const QString key = roles[position] + u"_const_name"_s;
        const QString named = printable(textOf(attributes.value(key)));
        const QString used = printable(kernel.constants[position]);
        if (named == used)
            continue;
        attributes.insert(key, QJsonArray{kernel.constants[position]});
        m_changes->add(ExportChanges::NameCorrected, changeAt(kernel.source, key, named, used));
        m_notes.push_back(
            noteAt(kernel.source, u"its %1 was %2, but it reads %3, so that is written"_s.arg(key, named, used)));
    }
}

void BackendSteps::addKernel(Index node)
{
    const Index number = m_positions[node] - m_inputCount;
    Kernel kernel{node};
    QJsonArray inputs;
    for (const OutputRef input : m_graph.inputsOf(node)) {
        if (m_positions[input.node] == kNone)
            kernel.constants << nameOf(input.node);
        else
            inputs.append(renumbered(input, node, u"inputs[%1]"_s.arg(inputs.size())));
    }
    QJsonObject members = m_graph.node(node);
    QJsonObject attributes = flattenedAttributes(node, members);
    nameConstantsUsed(kernel, attributes);
    attributes.insert("mrvl_nodes_idx"_L1, QJsonArray{qint64{number} + 1});
    for (const QString& role : constantRoles()) {
        if (role != "input"_L1)
            attributes.insert(role + u"_const"_s, QJsonObject());
    }
    m_changes->add(ExportChanges::KernelRenamed, changeAt(node, {}, printable(nameOf(node)), kernelName(number)));
    members.insert("op"_L1, "tvm_op"_L1);
    members.insert("name"_L1, kernelName(number));
    members.insert("attrs"_L1, attributes);
    members.insert("inputs"_L1, inputs);
    addToBackend(members);
    if (!m_request.constants)
        return;
    renameConstants(kernel, attributes);
    members.insert("attrs"_L1, attributes);
    m_nodes.add(members);
}

QJsonObject BackendSteps::rootFields()
{
    QJsonArray heads;
    for (const OutputRef head : m_graph.heads()) {
        if (m_positions[head.node] == kNone)
            refuse(head.node,
                   u"output %1 is this constant, and no node of the backend can stand for it"_s.arg(heads.size()));
        heads.append(renumbered(head, kNone, u"heads[%1]"_s.arg(heads.size())));
    }
    QJsonArray arguments;
    while (arguments.size() < m_inputCount)
        arguments.append(arguments.size());
    const Index lastInput = m_inputCount ? m_order[m_inputCount - 1] : kNone;
    const qint64 batch = m_shapes.at(arguments.size() - 1)[0].toInteger(-1);
    if (batch < 0)
        refuse(lastInput, u"the batch size is the first extent of the last input, and there is none"_s);
    if (const QString cause = batchProblem(batch); !cause.isEmpty())
        m_notes.push_back(noteAt(lastInput, cause));

    QJsonObject root = m_graph.rootWithoutNodes();
    root.insert("heads"_L1, heads);
    root.insert("arg_nodes"_L1, arguments);
    if (const QJsonValue rows = root.take("node_row_ptr"_L1); !rows.isUndefined())
        m_changes->add(ExportChanges::RootFieldRemoved, {u"node_row_ptr"_s, jsonText(rows)});
    const QJsonObject added{{u"batch_size"_s, QString::number(batch)},
                            {u"num_subgraph_inputs"_s, QString::number(arguments.size())},
                            {u"num_subgraph_outputs"_s, QString::number(heads.size())},
                            {u"attrs"_s, QJsonObject{{u"shape"_s, QJsonArray{u"list_shape"_s, m_shapes}},
                                                     {u"dltype"_s, QJsonArray{u"list_str"_s, m_dtypes}}}}};
    for (const QString& key : added.keys()) {
        root.insert(key, added[key]);
        m_changes->add(ExportChanges::RootFieldAdded, {key, {}, jsonText(added[key])});
    }
    return root;
}

void BackendSteps::renameConstants(const Kernel& kernel, QJsonObject& attributes)
{
    const QStringList roles = rolesOf(attributes);
    for (qsizetype position = 0; position < roles.size(); ++position) {
        const QString& role = roles[position];
        const QString name = finalConstantName(m_positions[kernel.source] - m_inputCount, position);
        QJsonObject summary = m_consts.add(name, *m_unwritten.take(kernel.constants[position]),
                                           numbersOf(attributes.value(role + u"_const_shape"_s)));
        if (role != "kernel"_L1 && role != "bias"_L1 && role != "input"_L1) {
            summary.remove("min"_L1);
            summary.remove("max"_L1);
        }
        summary.insert("name"_L1, name);
        attributes.insert(role + u"_const"_s, summary);
        attributes.insert(role + u"_const_name"_s, QJsonArray{name});
        if (name != kernel.constants[position])
            m_changes->add(ExportChanges::ConstantRenamed,
                           changeAt(kernel.source, role, printable(kernel.constants[position]), name));
    }
}

/// What no kernel has named belongs to bare operators, and keeps its name unless a kernel's constant has taken that.
void BackendSteps::addBareConstants(std::span<const NamedTensor> constants)
{
    for (const auto& [name, tensor, possibleDtypes] : constants) {
        if (!m_unwritten.contains(name))
            continue;
        const QString freeName = m_consts.has(name) ? name + u"_bare"_s : name;
        m_consts.add(freeName, *tensor);
        if (freeName != name)
            m_changes->add(ExportChanges::ConstantRenamed, {printable(name), printable(name), printable(freeName)});
    }
}

} // namespace

BackendFiles runBackendSteps(const NodeList& graph, const BackendRequest& request, std::vector<Diagnostic>& notes,
                             Progress& progress)
{
    return BackendSteps(graph, request, notes).run(progress);
}

} // namespace irscope::marvell

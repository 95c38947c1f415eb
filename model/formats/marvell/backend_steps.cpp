#include "model/formats/marvell/backend_steps.h"

#include "model/core/text.h"
#include "model/formats/marvell/kernel_facts.h"
#include "model/formats/marvell/layer.h"
#include "model/formats/marvell/region_check.h"

#include <QSet>
#include <QtEndian>

#include <array>

namespace irscope::marvell {

class ExportChanges final : public ChangeList {
public:
    enum Reason : std::uint8_t {
        ConstantRemoved,
        KernelRenamed,
        Renumbered,
        Flattened,
        InputDescribed,
        RootFieldAdded,
        RootFieldRemoved,
        NameCorrected,
        ConstantRenamed,
        ReasonCount
    };

    void add(Reason reason, Change change) { m_changes[reason].push_back(std::move(change)); }

    /// Makes groups of the reasons that have changes.
    void regroup()
    {
        using enum ChangeKind;
        const QString backend = u"Graph → backend"_s;
        const std::array<ChangeGroup, ReasonCount> all{
            {{backend, u"Constants are removed from the nodes; kernels refer to them by name."_s, Dropped},
             {backend, u"Kernels are renamed and numbered."_s, Renamed},
             {backend, u"References are renumbered, as inputs come first and constants are gone."_s, Rewritten},
             {backend, u"Attributes are flattened: each loses one level of list."_s, Rewritten},
             {backend, u"Inputs get an id, which is their position, and a layout."_s, Filled},
             {backend, u"Root fields are added."_s, Filled},
             {backend, u"The backend does not read node_row_ptr."_s, Dropped},
             {backend, u"A kernel named a constant other than the one that it reads."_s, Rewritten, 0, true},
             {u"Backend → nodes"_s, u"Constants are renamed after their kernels."_s, Renamed}}};
        m_groups.clear();
        m_reasons.clear();
        for (std::size_t reason = 0; reason < all.size(); ++reason) {
            if (m_changes[reason].empty())
                continue;
            m_groups.emplace_back(all[reason]).count = static_cast<Index>(m_changes[reason].size());
            m_reasons.push_back(reason);
        }
    }

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override { return m_changes[m_reasons[group]][position]; }

private:
    std::array<std::vector<Change>, ReasonCount> m_changes;
    std::vector<ChangeGroup> m_groups;
    std::vector<std::size_t> m_reasons;
};

namespace {

/// A tensor's item in the consts file, but for its data.
QJsonObject summaryOf(const Tensor& tensor, const QByteArray& bytes)
{
    std::vector<std::int64_t> shape = tensor.shape;
    if (shape.size() == 1 || shape.size() == 3)
        shape.insert(shape.begin(), 1);
    float least = std::numeric_limits<float>::infinity();
    float most = -least;
    for (std::size_t at = 0; at + sizeof(float) <= viewOf(bytes).size(); at += sizeof(float)) {
        const auto element = qFromLittleEndian<float>(bytes.constData() + at);
        least = std::min(least, element);
        most = std::max(most, element);
    }
    return {{u"dtype"_s, tensor.dtype},
            {u"max"_s, realText(most)},
            {u"min"_s, realText(least)},
            {u"shape"_s, numbersJson(shape)}};
}

/// Writes item by item, so that the weights are never held as one JSON value.
class ConstsWriter {
public:
    /// Returns the item without its data.
    QJsonObject add(const QString& name, const Tensor& tensor, const std::vector<std::int64_t>& shape = {})
    {
        const QByteArray bytes = tensor.bytes(0, tensor.byteCount);
        QJsonObject summary = summaryOf(tensor, bytes);
        if (!shape.empty())
            summary.insert("shape"_L1, numbersJson(shape));
        QJsonObject item = summary;
        item.insert("data_base64"_L1, QLatin1StringView(bytes.toBase64()));
        m_text += m_names.isEmpty() ? "" : ",";
        m_text += indentedJson({{name, item}}).sliced(1).chopped(3);
        m_names.insert(name);
        return summary;
    }
    bool has(const QString& name) const { return m_names.contains(name); }
    QByteArray text() && { return std::move(m_text += "\n}\n"); }

private:
    QByteArray m_text = "{";
    QSet<QString> m_names;
};

} // namespace

BackendSteps::BackendSteps(const NodeList& graph, std::vector<Index> sourceRecords, std::vector<Diagnostic>& notes,
                           Progress& progress)
    : m_graph(graph)
    , m_sourceRecords(std::move(sourceRecords))
    , m_notes(notes)
    , m_progress(progress)
    , m_changes(std::make_shared<ExportChanges>())
    , m_positions(graph.size(), kNone)
    , m_root(graph.root())
{
    numberNodes();
    for (const Index node : m_order) {
        progress.report(m_positions[node], m_order.size());
        m_positions[node] < m_inputCount ? addInput(node) : addKernel(node);
    }
    addRootFields();
    m_changes->regroup();
}

Diagnostic BackendSteps::noteAt(Index node, const QString& message) const
{
    Diagnostic note = m_graph.problemAt(node, message, Severity::Warning);
    note.place = u"region %1, %2"_s.arg(printable(m_root["symbol"_L1].toString()), note.place);
    note.record = node == kNone ? kNone : m_sourceRecords[node];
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
    const QString name = printable(m_graph.node(node).value("name"_L1).toString());
    return {field.isEmpty() ? name : name + u' ' + field, before, after, m_sourceRecords[node], m_positions[node]};
}

void BackendSteps::numberNodes()
{
    std::vector<Index> kernels;
    for (Index node = 0; node < m_graph.size(); ++node) {
        const QJsonObject members = m_graph.node(node);
        if (members["op"_L1] != "const"_L1) {
            (members["op"_L1] == "input"_L1 ? m_order : kernels).push_back(node);
            continue;
        }
        const ValueType type = outputTypeOf(members["attrs"_L1].toObject(), 0, true).value_or(ValueType());
        m_changes->add(ExportChanges::ConstantRemoved, changeAt(node, {}, printable(type.text()), {}));
    }
    m_inputCount = static_cast<Index>(m_order.size());
    m_order.insert(m_order.end(), kernels.begin(), kernels.end());
    for (Index position = 0; position < m_order.size(); ++position)
        m_positions[m_order[position]] = position;
}

QJsonObject BackendSteps::flattenedAttributes(Index node)
{
    QJsonObject flat = m_graph.node(node).value("attrs"_L1).toObject();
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

void BackendSteps::addInput(Index node)
{
    QJsonObject attributes = flattenedAttributes(node);
    const QString id = QString::number(m_positions[node]);
    const QString layout = attributes.value("shape"_L1)[0].toArray().size() == 2 ? u"NC"_s : u"NCHW"_s;
    attributes.insert("layer_name"_L1, QJsonArray{u"input"_s});
    attributes.insert("data_layout"_L1, QJsonArray{layout});
    QJsonObject members = m_graph.node(node);
    members.insert("attrs"_L1, attributes);
    members.insert("inputs"_L1, QJsonArray());
    members.insert("input_id"_L1, QJsonArray{id});
    m_nodes.append(members);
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
            kernel.constants << m_graph.node(input.node).value("name"_L1).toString();
        else
            inputs.append(renumbered(input, node, u"inputs[%1]"_s.arg(inputs.size())));
    }
    QJsonObject attributes = flattenedAttributes(node);
    nameConstantsUsed(kernel, attributes);
    attributes.insert("mrvl_nodes_idx"_L1, QJsonArray{qint64{number} + 1});
    for (const QString& role : constantRoles()) {
        if (role != "input"_L1)
            attributes.insert(role + u"_const"_s, QJsonObject());
    }
    QJsonObject members = m_graph.node(node);
    m_changes->add(ExportChanges::KernelRenamed,
                   changeAt(node, {}, printable(members.value("name"_L1).toString()), kernelName(number)));
    members.insert("op"_L1, "tvm_op"_L1);
    members.insert("name"_L1, kernelName(number));
    members.insert("attrs"_L1, attributes);
    members.insert("inputs"_L1, inputs);
    m_nodes.append(members);
    m_kernels.push_back(std::move(kernel));
}

void BackendSteps::addRootFields()
{
    QJsonArray heads;
    for (const OutputRef head : m_graph.heads()) {
        if (m_positions[head.node] == kNone)
            refuse(head.node,
                   u"output %1 is this constant, and no node of the backend can stand for it"_s.arg(heads.size()));
        heads.append(renumbered(head, kNone, u"heads[%1]"_s.arg(heads.size())));
    }
    QJsonArray arguments;
    QJsonArray shapes;
    QJsonArray dtypes;
    for (const QJsonValue node : std::as_const(m_nodes)) {
        if (arguments.size() < m_inputCount)
            arguments.append(arguments.size());
        shapes.append(node["attrs"_L1]["shape"_L1][0]);
        dtypes.append(node["attrs"_L1]["dtype"_L1][0]);
    }
    const Index lastInput = m_inputCount ? m_order[m_inputCount - 1] : kNone;
    const qint64 batch = shapes.at(arguments.size() - 1)[0].toInteger(-1);
    if (batch < 0)
        refuse(lastInput, u"the batch size is the first extent of the last input, and there is none"_s);
    if (const QString cause = batchProblem(batch); !cause.isEmpty())
        m_notes.push_back(noteAt(lastInput, cause));

    m_root.insert("heads"_L1, heads);
    m_root.insert("arg_nodes"_L1, arguments);
    if (const QJsonValue rows = m_root.take("node_row_ptr"_L1); !rows.isUndefined())
        m_changes->add(ExportChanges::RootFieldRemoved, {u"node_row_ptr"_s, jsonText(rows)});
    const QJsonObject added{{u"batch_size"_s, QString::number(batch)},
                            {u"num_subgraph_inputs"_s, QString::number(arguments.size())},
                            {u"num_subgraph_outputs"_s, QString::number(heads.size())},
                            {u"attrs"_s, QJsonObject{{u"shape"_s, QJsonArray{u"list_shape"_s, shapes}},
                                                     {u"dltype"_s, QJsonArray{u"list_str"_s, dtypes}}}}};
    for (const QString& key : added.keys()) {
        m_root.insert(key, added[key]);
        m_changes->add(ExportChanges::RootFieldAdded, {key, {}, jsonText(added[key])});
    }
}

QByteArray BackendSteps::nameConstants(const std::vector<NamedTensor>& constants)
{
    QHash<QString, const Tensor*> byName;
    for (const auto& [name, tensor, possibleDtypes] : constants)
        byName.insert(name, tensor.get());
    ConstsWriter consts;
    for (Index number = 0; number < m_kernels.size(); ++number) {
        m_progress.report(number, m_kernels.size());
        const Kernel& kernel = m_kernels[number];
        QJsonObject members = m_nodes.at(m_inputCount + number).toObject();
        QJsonObject attributes = members.value("attrs"_L1).toObject();
        const QStringList roles = rolesOf(attributes);
        for (qsizetype position = 0; position < roles.size(); ++position) {
            const QString& role = roles[position];
            const QString name = finalConstantName(number, position);
            QJsonObject summary = consts.add(name, *byName.take(kernel.constants[position]),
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
        members.insert("attrs"_L1, attributes);
        m_nodes[m_inputCount + number] = members;
    }
    // What is left belongs to bare operators, and keeps its name unless a kernel's constant has taken that.
    for (const auto& [name, tensor, possibleDtypes] : constants) {
        if (!byName.contains(name))
            continue;
        const QString freeName = consts.has(name) ? name + u"_bare"_s : name;
        consts.add(freeName, *tensor);
        if (freeName != name)
            m_changes->add(ExportChanges::ConstantRenamed, {printable(name), printable(name), printable(freeName)});
    }
    m_changes->regroup();
    return std::move(consts).text();
}

QJsonObject BackendSteps::root() const
{
    QJsonObject root = m_root;
    root.insert("nodes"_L1, m_nodes);
    return root;
}

std::shared_ptr<const ChangeList> BackendSteps::changes() const
{
    return m_changes;
}

QByteArray indentedJson(const QJsonObject& root)
{
    // Qt indents by four. A string holds no raw line break, so each line starts outside one.
    const QByteArray wide = QJsonDocument(root).toJson();
    QByteArray narrow;
    narrow.reserve(wide.size());
    for (std::string_view rest = viewOf(wide); !rest.empty();) {
        const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
        narrow += QByteArrayView(line.substr(line.find_first_not_of(' ') / 2));
        rest.remove_prefix(line.size());
    }
    return narrow;
}

} // namespace irscope::marvell

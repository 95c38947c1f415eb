#include "model/formats/marvell/graph_writer.h"

#include "model/core/text.h"

namespace irscope::marvell {
namespace {

QJsonArray wrapped(const QJsonArray& items)
{
    QJsonArray outer;
    outer.append(items);
    return outer;
}

QJsonArray wrappedTexts(const QStringList& texts)
{
    return wrapped(QJsonArray::fromStringList(texts));
}

QJsonArray referencesJson(const std::vector<OutputRef>& references)
{
    QJsonArray list;
    for (const OutputRef ref : references)
        list.append(QJsonArray{qint64{ref.node}, qint64{ref.output}, 0});
    return list;
}

} // namespace

std::vector<OutputRef> GraphWriter::addInput(const QString& name, const std::vector<Output>& outputs, Index record)
{
    return addNode({{u"name"_s, name}, {u"op"_s, "input"_L1}}, {}, outputs, record);
}

OutputRef GraphWriter::addConstant(const std::shared_ptr<const Tensor>& tensor, Index record, const QString& role,
                                   Layer& user)
{
    if (!tensor || tensor->dtype != "float32"_L1)
        throw Failure(u"it has a constant of %1, but the format holds only float32"_s.arg(
            tensor ? printable(tensor->dtype) : u"no readable type"_s));
    if (tensor->elementCount() < 0
        || tensor->byteCount / sizeof(float) != static_cast<std::size_t>(tensor->elementCount()))
        throw Failure(u"the bytes of one of its constants disagree with the constant's shape"_s);
    const QString name = m_symbol + u"_const_"_s + QString::number(m_result.constants.size());
    m_result.constants.push_back({name, tensor});
    if (!role.isEmpty())
        user.set(role + u"_const_name"_s, name);
    return addNode({{u"name"_s, name}, {u"op"_s, "const"_L1}}, {}, {{tensor->dtype, tensor->shape}}, record).front();
}

std::vector<OutputRef> GraphWriter::addKernel(Layer layer, const std::vector<OutputRef>& inputs,
                                              const std::vector<Output>& outputs, Index record)
{
    if (!layer.functionName.isEmpty()) {
        layer.set(u"func_node_name"_s, m_symbol);
        layer.set(u"func_name"_s, u'n' + QString::number(m_layerCount++) + u'_' + layer.functionName);
    }
    QJsonObject attributes;
    for (const auto& [name, texts] : layer.attributes.asKeyValueRange())
        attributes.insert(name, wrappedTexts(texts));
    attributes.insert("num_inputs"_L1, QString::number(inputs.size()));
    attributes.insert("num_outputs"_L1, QString::number(outputs.size()));
    return addNode({{u"inputs"_s, referencesJson(inputs)}, {u"name"_s, layer.name}, {u"op"_s, "kernel"_L1}},
                   std::move(attributes), outputs, record);
}

std::vector<OutputRef> GraphWriter::addNode(QJsonObject node, QJsonObject attributes,
                                            const std::vector<Output>& outputs, Index record)
{
    const auto position = static_cast<Index>(m_result.sourceRecords.size());
    std::vector<OutputRef> references;
    QJsonArray shapes;
    QStringList dtypes;
    for (const Output& output : outputs) {
        references.push_back({position, static_cast<Index>(references.size())});
        shapes.append(numbersJson(output.shape));
        dtypes.append(output.dtype);
    }
    attributes.insert("shape"_L1, wrapped(shapes));
    attributes.insert("dtype"_L1, wrappedTexts(dtypes));
    node.insert("attrs"_L1, attributes);
    if (!node.contains("inputs"_L1))
        m_arguments.append(qint64{position});
    // As text, a node takes a tenth of the memory.
    m_result.text.append(position ? "," : "").append(QJsonDocument(node).toJson(QJsonDocument::Compact));
    m_rowPointers.append(m_rowPointers.last().toInteger() + shapes.size());
    m_result.sourceRecords.push_back(record);
    return references;
}

SerializedRegion GraphWriter::finish(const std::vector<OutputRef>& heads) &&
{
    const QJsonObject rest{{u"symbol"_s, m_symbol},
                           {u"arg_nodes"_s, m_arguments},
                           {u"heads"_s, referencesJson(heads)},
                           {u"node_row_ptr"_s, m_rowPointers}};
    m_result.text.append("],").append(compactJson(rest).sliced(1));
    return std::move(m_result);
}

} // namespace irscope::marvell

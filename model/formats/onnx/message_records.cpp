#include "model/formats/onnx/message_records.h"

#include "model/core/text.h"
#include "model/formats/onnx/message_values.h"

#include <google/protobuf/text_format.h>

namespace irscope::onnx_format {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr int kLongestEntry = 400;
constexpr int kNumbersInEntry = 24;

std::vector<const FieldDescriptor*> presentFields(const Message& message)
{
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    return fields;
}

/// A list of numbers is one entry, and any other list one for each item.
bool hasEntryPerItem(const FieldDescriptor& field)
{
    return field.is_repeated() && !field.is_packable();
}

Index entriesOfField(const Message& message, const FieldDescriptor& field)
{
    return hasEntryPerItem(field) ? message.GetReflection()->FieldSize(message, &field) : 1;
}

/// `item` is -1 for a field that is no list.
QString textOfItem(const Message& message, const FieldDescriptor& field, int item)
{
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    std::string text;
    if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
        const std::string& bytes = item < 0 ? reflection.GetStringReference(message, &field, &text)
                                            : reflection.GetRepeatedStringReference(message, &field, item, &text);
        if (field.name() == "raw_data")
            return counted(std::ssize(bytes), u"byte"_s);
        return elided(printable(std::string_view(bytes).substr(0, kLongestEntry + 1)), kLongestEntry);
    }
    google::protobuf::TextFormat::PrintFieldValueToString(message, &field, item, &text);
    return elided(printable(QString::fromStdString(text).simplified()), kLongestEntry);
}

QString textOfNumbers(const Message& message, const FieldDescriptor& field)
{
    const int count = message.GetReflection()->FieldSize(message, &field);
    QStringList items;
    for (int item = 0; item < std::min(count, kNumbersInEntry); ++item)
        items << textOfItem(message, field, item);
    if (count > kNumbersInEntry)
        items << u"… %1 in all"_s.arg(count);
    return u'[' + items.join(u", "_s) + u']';
}

RecordEntry entryOfUnknown(const google::protobuf::UnknownField& field)
{
    RecordEntry entry{u"field %1"_s.arg(field.number()), u"a value of fixed width, or a group"_s};
    if (field.type() == google::protobuf::UnknownField::TYPE_VARINT)
        entry.text = QString::number(field.varint());
    else if (field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
        entry.text =
            elided(printable(std::string_view(field.length_delimited()).substr(0, kLongestEntry + 1)), kLongestEntry);
    return entry;
}

} // namespace

MessageRecords::MessageRecords(const onnx::ModelProto& model,
                               std::function<QString(const onnx::TensorProto&)> describeRawData)
    : m_describeRawData(std::move(describeRawData))
{
    add(Kind::Model, model, model.producer_name());
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
    for (Index record = 0; record < m_items.size(); ++record) {
        const auto first = static_cast<Index>(m_items.size());
        addChildren(m_items[record]);
        m_items[record].children = {first, static_cast<Index>(m_items.size()) - first};
    }
    m_records.reserve(m_items.size());
    for (Index record = 0; record < m_items.size(); ++record) {
        const Item& item = m_items[record];
        m_records.emplace(item.message ? static_cast<const void*>(item.message) : item.name, record);
    }
}

void MessageRecords::add(Kind kind, const Message& message, const std::string& name)
{
    m_items.push_back({kind, &message, &name});
}

void MessageRecords::addChildren(Item item)
{
    const auto addAll = [&](Kind kind, const auto& messages) {
        for (const auto& message : messages)
            add(kind, message, message.name());
    };
    const auto addSparse = [&](const onnx::SparseTensorProto& tensor) {
        add(Kind::SparseTensor, tensor, tensor.values().name());
    };
    switch (item.kind) {
    case Kind::Model: {
        const auto& model = static_cast<const onnx::ModelProto&>(*item.message);
        add(Kind::Graph, model.graph(), model.graph().name());
        addAll(Kind::Function, model.functions());
        for (const onnx::TrainingInfoProto& training : model.training_info()) {
            if (training.has_initialization())
                add(Kind::Graph, training.initialization(), training.initialization().name());
            if (training.has_algorithm())
                add(Kind::Graph, training.algorithm(), training.algorithm().name());
        }
        break;
    }
    case Kind::Graph: {
        const auto& graph = static_cast<const onnx::GraphProto&>(*item.message);
        addAll(Kind::ValueInfo, graph.input());
        addAll(Kind::Node, graph.node());
        addAll(Kind::ValueInfo, graph.output());
        addAll(Kind::Tensor, graph.initializer());
        std::ranges::for_each(graph.sparse_initializer(), addSparse);
        addAll(Kind::ValueInfo, graph.value_info());
        break;
    }
    case Kind::Function: {
        const auto& function = static_cast<const onnx::FunctionProto&>(*item.message);
        for (const std::string& input : function.input())
            m_items.push_back({Kind::Name, nullptr, &input});
        addAll(Kind::Node, function.node());
        break;
    }
    case Kind::Node:
        addAll(Kind::Attribute, static_cast<const onnx::NodeProto&>(*item.message).attribute());
        break;
    case Kind::Attribute: {
        const auto& attribute = static_cast<const onnx::AttributeProto&>(*item.message);
        if (attribute.has_t())
            add(Kind::Tensor, attribute.t(), attribute.t().name());
        if (attribute.has_g())
            add(Kind::Graph, attribute.g(), attribute.g().name());
        if (attribute.has_sparse_tensor())
            addSparse(attribute.sparse_tensor());
        addAll(Kind::Tensor, attribute.tensors());
        addAll(Kind::Graph, attribute.graphs());
        std::ranges::for_each(attribute.sparse_tensors(), addSparse);
        break;
    }
    case Kind::SparseTensor: {
        const auto& tensor = static_cast<const onnx::SparseTensorProto&>(*item.message);
        if (tensor.has_values())
            add(Kind::Tensor, tensor.values(), tensor.values().name());
        if (tensor.has_indices())
            add(Kind::Tensor, tensor.indices(), tensor.indices().name());
        break;
    }
    case Kind::Tensor:
        m_tensors.push_back(static_cast<const onnx::TensorProto*>(item.message));
        break;
    default:
        break;
    }
}

Index MessageRecords::find(const void* item) const
{
    const auto found = m_records.find(item);
    return found == m_records.end() ? kNone : found->second;
}

QString MessageRecords::typeName(Index record) const
{
    const Message* message = m_items[record].message;
    return message ? QString::fromStdString(message->GetDescriptor()->name()) : u"function input"_s;
}

QString MessageRecords::summary(Index record) const
{
    const Item& item = m_items[record];
    QString detail;
    if (item.kind == Kind::Node)
        detail = printable(static_cast<const onnx::NodeProto&>(*item.message).op_type());
    else if (item.kind == Kind::Tensor)
        detail = ValueType::of(headerOf(static_cast<const onnx::TensorProto&>(*item.message))).text();
    else if (item.kind == Kind::ValueInfo)
        detail = valueTypeOf(static_cast<const onnx::ValueInfoProto&>(*item.message).type()).text();
    return elided((printable(*item.name) + u' ' + detail).trimmed(), kLongestEntry);
}

QString MessageRecords::rawDataText(const Item& item) const
{
    return item.kind == Kind::Tensor ? m_describeRawData(static_cast<const onnx::TensorProto&>(*item.message))
                                     : QString();
}

Index MessageRecords::entryCount(Index record) const
{
    const Message* message = m_items[record].message;
    if (!message)
        return 1;
    Index entries = message->GetReflection()->GetUnknownFields(*message).field_count();
    for (const FieldDescriptor* field : presentFields(*message))
        entries += entriesOfField(*message, *field);
    return entries + !rawDataText(m_items[record]).isEmpty();
}

RecordEntry MessageRecords::entry(Index record, Index position) const
{
    if (!m_items[record].message)
        return {u"name"_s, summary(record)};
    const Message& message = *m_items[record].message;
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    for (const FieldDescriptor* field : presentFields(message)) {
        if (const Index entries = entriesOfField(message, *field); position >= entries) {
            position -= entries;
            continue;
        }
        const int item = hasEntryPerItem(*field) ? static_cast<int>(position) : -1;
        RecordEntry found{QString::fromStdString(field->name()) + (item < 0 ? QString() : u"[%1]"_s.arg(item))};
        if (field->cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE)
            found.target = find(item < 0 ? &reflection.GetMessage(message, field)
                                         : &reflection.GetRepeatedMessage(message, field, item));
        if (found.target != kNone)
            found.text = summary(found.target);
        else if (field->message_type() == onnx::TrainingInfoProto::descriptor())
            found.text = u"graphs for training"_s;
        else
            found.text = field->is_packable() ? textOfNumbers(message, *field) : textOfItem(message, *field, item);
        return found;
    }
    const google::protobuf::UnknownFieldSet& unknown = reflection.GetUnknownFields(message);
    if (position < static_cast<Index>(unknown.field_count()))
        return entryOfUnknown(unknown.field(static_cast<int>(position)));
    return {u"raw_data"_s, rawDataText(m_items[record])};
}

void MessageRecords::appendTargets(Index record, std::vector<Index>& targets) const
{
    const Range children = m_items[record].children;
    for (Index child = 0; child < children.count; ++child)
        targets.push_back(children.first + child);
}

} // namespace irscope::onnx_format

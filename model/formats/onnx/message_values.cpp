#include "model/formats/onnx/message_values.h"

#include "model/core/tensor_elements.h"
#include "model/core/text.h"
#include "model/formats/onnx/onnx_document.h"

#include <bit>

namespace irscope::onnx_format {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers in a message's lists are used as a file's bytes");

template <typename Number>
std::string_view bytesOfList(const google::protobuf::RepeatedField<Number>& numbers)
{
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

template <typename Typed>
ValueType tensorTypeOf(const Typed& type)
{
    ValueType result{.dtype = dataTypeName(type.elem_type())};
    if (!type.has_shape())
        return result;
    std::vector<Extent> extents;
    extents.reserve(type.shape().dim_size());
    for (const onnx::TensorShapeProto::Dimension& dim : type.shape().dim()) {
        // Converters write these for a size that they do not know, and do not mean the same one each time.
        const bool isAnonymous = dim.dim_param() == "?" || dim.dim_param() == "None";
        extents.push_back({dim.has_dim_value() ? std::max<std::int64_t>(dim.dim_value(), -1) : -1,
                           isAnonymous ? QString() : printable(dim.dim_param())});
    }
    result.shape = std::move(extents);
    return result;
}

template <typename Items, typename Convert>
AttributeValue listOfValues(const Items& items, const Convert& convert)
{
    AttributeValue::List list;
    list.reserve(items.size());
    for (const auto& item : items)
        list.push_back({convert(item)});
    return {std::move(list)};
}

AttributeValue tensorValue(const onnx::TensorProto& tensor, const OnnxDocument& document)
{
    if (std::shared_ptr<const Tensor> elements = document.tensorOf(tensor))
        return {std::move(elements)};
    return listOfValues(tensor.string_data(), decodedText);
}

} // namespace

QString quotedName(std::string_view name)
{
    return u'"' + elided(printable(name), 200) + u'"';
}

Tensor headerOf(const onnx::TensorProto& tensor)
{
    return {.dtype = dataTypeName(tensor.data_type()), .shape = {tensor.dims().begin(), tensor.dims().end()}};
}

Tensor inlineTensor(const onnx::TensorProto& tensor, std::shared_ptr<const void> owner)
{
    Tensor result = headerOf(tensor);
    result.owner = std::move(owner);
    // A list of integers holds narrower elements in the low bytes of each.
    const auto narrowed = [&](std::string_view list, std::size_t stride) -> std::string_view {
        const std::size_t width = std::clamp<std::size_t>(ElementFormat::of(result.dtype).bits / 8, 1, stride);
        if (width == stride)
            return list;
        const auto bytes = std::make_shared<std::string>();
        for (std::size_t at = 0; at < list.size(); at += stride)
            bytes->append(list.substr(at, width));
        result.owner = bytes;
        return *bytes;
    };
    const int type = tensor.data_type();
    using onnx::TensorProto;
    if (tensor.has_raw_data())
        result.stored = tensor.raw_data();
    else if (type == TensorProto::FLOAT || type == TensorProto::COMPLEX64)
        result.stored = bytesOfList(tensor.float_data());
    else if (type == TensorProto::DOUBLE || type == TensorProto::COMPLEX128)
        result.stored = bytesOfList(tensor.double_data());
    else if (type == TensorProto::INT64)
        result.stored = bytesOfList(tensor.int64_data());
    else if (type == TensorProto::UINT32 || type == TensorProto::UINT64)
        result.stored = narrowed(bytesOfList(tensor.uint64_data()), sizeof(std::uint64_t));
    else
        result.stored = narrowed(bytesOfList(tensor.int32_data()), sizeof(std::int32_t));
    result.byteCount = result.stored.size();
    return result;
}

ValueType valueTypeOf(const onnx::TypeProto& type)
{
    const auto holding = [](const QString& kind, const onnx::TypeProto& inner) {
        return ValueType::other(kind + valueTypeOf(inner).text() + u'>');
    };
    switch (type.value_case()) {
    case onnx::TypeProto::kTensorType:
        return tensorTypeOf(type.tensor_type());
    case onnx::TypeProto::kSparseTensorType:
        return ValueType::other(u"sparse "_s + tensorTypeOf(type.sparse_tensor_type()).text());
    case onnx::TypeProto::kSequenceType:
        return holding(u"sequence<"_s, type.sequence_type().elem_type());
    case onnx::TypeProto::kOptionalType:
        return holding(u"optional<"_s, type.optional_type().elem_type());
    case onnx::TypeProto::kMapType:
        return holding(u"map<%1, "_s.arg(dataTypeName(type.map_type().key_type())), type.map_type().value_type());
    case onnx::TypeProto::kOpaqueType:
        return ValueType::other(u"opaque "_s + printable(type.opaque_type().name()));
    default:
        return {};
    }
}

ValueType valueTypeOf(const onnx::SparseTensorProto& tensor)
{
    return ValueType::tensor(dataTypeName(tensor.values().data_type()),
                             {tensor.dims().data(), static_cast<std::size_t>(tensor.dims_size())});
}

AttributeValue attributeValueOf(const onnx::SparseTensorProto& tensor, const OnnxDocument& document)
{
    return {AttributeValue::List{tensorValue(tensor.values(), document), tensorValue(tensor.indices(), document),
                                 listOfValues(tensor.dims(), std::identity())}};
}

AttributeValue attributeValueOf(const onnx::AttributeProto& attribute, const OnnxDocument& document)
{
    using onnx::AttributeProto;
    // The first IR version has no `type`, and some writers leave out a value of 0.
    const auto is = [&](AttributeProto::AttributeType type, bool hasValue) {
        return attribute.type() == type || (attribute.type() == AttributeProto::UNDEFINED && hasValue);
    };
    if (is(AttributeProto::INT, attribute.has_i()))
        return {attribute.i()};
    if (is(AttributeProto::INTS, attribute.ints_size() > 0))
        return listOfValues(attribute.ints(), std::identity());
    if (is(AttributeProto::FLOAT, attribute.has_f()))
        return {attribute.f()};
    if (is(AttributeProto::FLOATS, attribute.floats_size() > 0))
        return listOfValues(attribute.floats(), std::identity());
    if (is(AttributeProto::STRING, attribute.has_s()))
        return {decodedText(attribute.s())};
    if (is(AttributeProto::STRINGS, attribute.strings_size() > 0))
        return listOfValues(attribute.strings(), decodedText);
    if (is(AttributeProto::TENSOR, attribute.has_t()))
        return tensorValue(attribute.t(), document);
    if (is(AttributeProto::TENSORS, attribute.tensors_size() > 0))
        return listOfValues(attribute.tensors(), [&](const auto& each) { return tensorValue(each, document).value; });
    if (attribute.has_sparse_tensor())
        return attributeValueOf(attribute.sparse_tensor(), document);
    if (attribute.sparse_tensors_size() > 0)
        return listOfValues(attribute.sparse_tensors(),
                            [&](const auto& each) { return attributeValueOf(each, document).value; });
    if (attribute.has_tp())
        return {valueTypeOf(attribute.tp()).text()};
    if (attribute.type_protos_size() > 0)
        return listOfValues(attribute.type_protos(), [](const auto& each) { return valueTypeOf(each).text(); });
    return {};
}

std::vector<std::string> newerField(const google::protobuf::Message& message, int number)
{
    const google::protobuf::UnknownFieldSet& fields = message.GetReflection()->GetUnknownFields(message);
    std::vector<std::string> found;
    for (int position = 0; position < fields.field_count(); ++position) {
        const google::protobuf::UnknownField& field = fields.field(position);
        if (field.number() == number && field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED)
            found.push_back(field.length_delimited());
    }
    return found;
}

} // namespace irscope::onnx_format

#include "model/formats/tvm/upgrade/expression_facts.h"

#include "model/core/failure.h"
#include "model/core/text.h"
#include "model/formats/tvm/tensor/tensor_header.h"

namespace irscope::upgrade {

std::optional<std::int64_t> integerOf(const RecordTable& table, Index intImm)
{
    const auto* value = table.typeName(intImm) == "IntImm" ? table.field(intImm, "value") : nullptr;
    return value ? parseNumber<std::int64_t>(value->text()) : std::nullopt;
}

std::optional<Integers> integersOf(const RecordTable& table, Index array)
{
    if (table.typeName(array) != "Array")
        return std::nullopt;
    Integers values;
    for (const Index item : table.items(array)) {
        const auto value = integerOf(table, item);
        if (!value)
            return std::nullopt;
        values.push_back(*value);
    }
    return values;
}

std::optional<Tensor> constantOf(const RecordTable& table, Index constant)
{
    const auto* data = table.typeName(constant) == "relay.Constant" ? table.field(constant, "data") : nullptr;
    const Index position = data ? data->number() : kNone;
    if (position >= table.header().tensors.size())
        return std::nullopt;
    try {
        return readTvmTensor(table.header().tensors[position], Tensor::Encoding::Base64, nullptr).tensor;
    } catch (const Failure&) {
        return std::nullopt; // the load check reports it
    }
}

Index tensorTypeOf(const RecordTable& table, Index expression)
{
    for (const std::string_view source : {"_checked_type_", "type_annotation"}) {
        if (const Index type = table.reference(expression, source); table.typeName(type) == "relay.TensorType")
            return type;
    }
    return kNone;
}

std::optional<TensorFacts> tensorFactsOf(const RecordTable& table, Index expression)
{
    const Index type = tensorTypeOf(table, expression);
    if (const auto* dtype = table.field(type, "dtype")) {
        TensorFacts facts{.dtype = std::string(dtype->text())};
        for (const Index extent : table.items(table.reference(type, "shape")))
            facts.shape.push_back(std::max(integerOf(table, extent).value_or(kUnknownExtent), kUnknownExtent));
        return facts;
    }
    if (const auto tensor = constantOf(table, expression))
        return TensorFacts{tensor->shape, tensor->dtype.toStdString()};
    return std::nullopt;
}

Index argumentOf(const RecordTable& table, Index call, std::size_t position)
{
    const auto arguments = table.items(table.reference(call, "args"));
    return position < arguments.size() ? arguments[position] : kNone;
}

} // namespace irscope::upgrade

#pragma once

#include "model/core/tensor.h"

#include <span>
#include <variant>

namespace irscope {

/// A typed setting. Readers nest lists only a few levels deep, whatever the file holds.
struct AttributeValue {
    using List = std::vector<AttributeValue>;
    using Variant = std::variant<std::monostate, bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                                 std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float, double, QString,
                                 List, std::shared_ptr<const Tensor>>;
    Variant value;

    bool isNull() const { return value.index() == 0; }
    /// "[1, 1]", "NCHW", "1e-05", "null". Numbers read back as the same bits.
    QString text() const;
    /// "int32", "double", "string", "list of int64"...
    QString typeName() const;
};

struct Attribute {
    QString name;
    AttributeValue value;
};

const AttributeValue* findAttribute(std::span<const Attribute> attributes, QStringView name);

} // namespace irscope

#pragma once

#include "model/graph/attribute.h"

#include <QStringList>

#include <optional>

namespace irscope::tbe {

/// The 26 values of an attribute's `dtype`, in the order of MindSpore's enumeration.
const QStringList& attributeTypes();

/// The value as that type holds it. A single value stands for a list of one, and an int32 keeps all
/// 64 bits if it needs them, as in MindSpore. Empty if the type is unknown or cannot hold the value.
std::optional<AttributeValue> asAttributeType(const AttributeValue& value, const QString& dtype);

/// The elements of a constant input as that dtype holds them. Empty for float16, bool or a misfit.
std::optional<AttributeValue::List> asElements(const AttributeValue::List& values, const QString& dtype);

} // namespace irscope::tbe

#pragma once

#include "model/formats/tosa/types.h"
#include "model/graph/attribute.h"

// How a table's fields are held. An enum is its value's name, and bytes are a tensor that refers to the file.
namespace irscope::tosa {

AttributeValue integerValue(std::int64_t number);
AttributeValue listValue(const Ints& numbers);
AttributeValue bytesValue(std::string_view bytes);
/// Bytes if it is not UTF-8, so that it can be written again as it was.
AttributeValue stringValue(std::string_view bytes);
/// One element: a float, or an integer.
AttributeValue elementValue(DType dtype, std::uint64_t bits);

/// A list's items, or the one integer. Empty for anything else.
Ints integersOf(const AttributeValue& value);
/// Of a string, or of bytes.
QByteArray bytesOf(const AttributeValue& value);
/// Null unless it is bytes.
const Tensor* storedBytesOf(const AttributeValue& value);
/// Whether it is what a file has that leaves the field out.
bool isDefault(const AttributeValue& value);

/// Bytes as printable text, and anything else as it is.
AttributeValue readable(const AttributeValue& value);
/// On one line, and shortened if long.
QString shortText(const AttributeValue& value);
QString shortText(std::string_view name);
/// A name from a file, quoted for a message.
QString quoted(const QString& name);
QString quoted(std::string_view name);

} // namespace irscope::tosa

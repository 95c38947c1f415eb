#pragma once

#include "model/formats/tosa/elements.h"
#include "model/graph/attribute.h"

namespace irscope::tosa {

/// An enum's value, by name.
struct Word {
    std::string_view name;
};

struct Text {
    std::string_view bytes;
};

struct Bytes {
    std::string_view bytes;
};

using Integers = std::vector<std::int64_t>;

/// A field of a table, such as an operator's attribute. Its views are of the file or of a schema.
struct Setting {
    using Variant = std::variant<bool, std::int64_t, Integers, Word, Text, Bytes, Scalar>;

    std::string_view name;
    Variant value;

    /// Whether it is what a file has that leaves the field out.
    bool isDefault() const;
    Attribute toAttribute() const;
    /// On one line, and shortened if long.
    QString text() const;
};

} // namespace irscope::tosa

#pragma once

#include "model/core/index.h"
#include "model/formats/tvm/text/scanner.h"

#include <string>

namespace irscope::relay_text {

/// A literal or an attribute's value, before a schema says what it is stored as.
struct WrittenValue {
    enum class Kind {
        None,
        Bool, ///< "0" or "1"
        Integer,
        Real,
        Text,
        Global,      ///< a function's name
        Any,         ///< an extent of ?
        List,        ///< of `items`
        Map,         ///< `items` alternate between key and value
        Device,      ///< VirtualDevice(...), with items as a map has
        Meta,        ///< meta[text][position]
        Description, ///< of an object that cannot be made from it, such as Target(...)
    };

    Kind kind = Kind::None;
    std::size_t offset = 0;
    std::string text;
    std::string dtype; ///< of a number, if its spelling says
    Index position = 0;
    std::vector<WrittenValue> items;

    bool isNumber() const { return kind == Kind::Bool || kind == Kind::Integer || kind == Kind::Real; }
    /// What TVM takes a number without a suffix for.
    std::string dtypeOrUsual() const;
    /// "meta[relay.Constant][3]".
    std::string metaSpelling() const;
};

struct WrittenAttribute {
    std::string_view name;
    WrittenValue value;
};

bool isDtypeName(std::string_view word);

/// These throw SyntaxError. The first two give nothing unless one is next.
std::optional<WrittenValue> readNumber(Scanner& scanner);
std::optional<WrittenValue> readMetaReference(Scanner& scanner);
/// Also reads the defaults in a schema, which are C++ print-out such as (bool)0 or T.float32(1).
WrittenValue readValue(Scanner& scanner);
/// name=value.
WrittenAttribute readAttribute(Scanner& scanner);

} // namespace irscope::relay_text

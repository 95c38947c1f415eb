#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/json/schema.h"

#include <QJsonValue>

#include <array>

namespace irscope::upgrade::ffi {

/// Why one kind of change is made.
struct Reason {
    QString why;
    ChangeKind kind = ChangeKind::Rewritten;
    bool keepsMeaning = false;
    bool leads = false; ///< it keeps the result of an operator whose meaning changed
    Release since;      ///< for a change that leaves no trace in the record: the first release that has it
};

/// resources/tvm/ffi_upgrade.json, as read. Its texts last as long as the program.
struct Facts {
    template <typename T>
    using Table = std::map<std::string, T, std::less<>>;
    struct TensorCode {
        std::array<char, 2> from; ///< code and bits
        std::array<char, 2> to;
        std::optional<Release> before;
    };
    /// A trailing * matches any rest.
    using Patterns = std::vector<std::pair<std::string, QString>>;

    Table<std::string> layoutTypes;
    Table<std::string> prefixes;
    std::vector<std::string> namespaces;
    Table<std::string> types;
    Table<std::string> fields;
    Table<std::string> functions;
    Table<std::string> dtypes;
    std::vector<TensorCode> tensorCodes;
    /// The next three are by "type.field", and the last two also by a field of any type.
    Table<Release> inlineSince;
    Schema::Names derived;
    Table<QJsonValue> filled;
    Schema::Names targetKinds;
    Patterns refusedTypes;
    Patterns refusedStatements;
    Table<Reason> reasons;

    /// Loaded on first use, from any thread.
    static const Facts& get();

    const Reason& reason(std::string_view id) const;
    /// A type key, an operator or an attribute's key with its new prefix, if it has an old one.
    std::string withNewPrefix(std::string_view name) const;
    /// Empty if no pattern matches.
    static QString refusalOf(const Patterns& patterns, std::string_view name);
};

} // namespace irscope::upgrade::ffi

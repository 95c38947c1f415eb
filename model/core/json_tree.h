#pragma once

#include <QJsonValue>
#include <QVarLengthArray>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace irscope {

/// A value in a JsonTree, which must outlive it. As with QJsonValue, asking for what it lacks gives an empty answer,
/// and of two members with one key the last counts.
class JsonView {
public:
    struct Member;

    bool isUndefined() const { return m_element[0] == 0; }
    bool isObject() const;
    bool isArray() const;
    bool isString() const;

    std::string_view utf8() const;
    QString toString() const;
    /// Also of one that is written as 2.0.
    std::optional<std::int64_t> wholeNumber() const
    {
        std::int64_t whole = 0;
        return readWhole(whole) ? std::optional(whole) : std::nullopt;
    }
    /// A copy of all that it holds.
    QJsonValue toValue() const;
    /// Appends bytes that no other value gives, for use as a key in a hash table.
    void appendFingerprint(std::string& bytes) const;

    /// These take time in proportion to the number of items or members.
    JsonView at(std::size_t position) const;
    QVarLengthArray<JsonView, 8> items() const;
    /// Sorted by key.
    QVarLengthArray<Member, 8> members() const;
    JsonView operator[](std::string_view key) const { return pick(std::array{key})[0]; }
    /// Several members in one pass.
    template <std::size_t Count>
    std::array<JsonView, Count> pick(const std::array<std::string_view, Count>& keys) const
    {
        std::array<JsonView, Count> values;
        pickInto(keys, values);
        return values;
    }

private:
    /// GCC takes five times as long to return a std::optional as this takes to read the number.
    bool readWhole(std::int64_t& whole) const;
    void pickInto(std::span<const std::string_view> keys, std::span<JsonView> values) const;

    /// The bytes of a simdjson::dom::element, whose header takes seconds to compile.
    std::array<std::uintptr_t, 2> m_element{};
};

struct JsonView::Member {
    std::string_view key;
    JsonView value;

    QString name() const { return QString::fromUtf8(key.data(), std::ssize(key)); }
};

/// JSON as simdjson parses it. It accepts and refuses what parseJson() does, in the same words.
class JsonTree {
public:
    /// Source::kPadding bytes must be readable behind the text. Throws Failure with the line and column.
    explicit JsonTree(std::string_view text);

    JsonView root() const { return m_root; }

private:
    std::shared_ptr<const void> m_document;
    JsonView m_root;
};

} // namespace irscope

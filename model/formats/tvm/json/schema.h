#pragma once

#include <QString>

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace irscope {

/// A TVM release, without its patch number.
struct Release {
    int majorNumber = 0;
    int minorNumber = 0;

    /// Takes "0.9", "0.9.0" and "0.9.dev0" alike.
    static std::optional<Release> parse(std::string_view version);
    QString text() const;
    friend bool operator==(Release, Release) = default;
    friend auto operator<=>(Release, Release) = default;
};

enum class FieldKind { Ref, Int, Bool, Float, Text, Dtype, Tensor };

struct FieldSchema {
    std::string name;
    FieldKind kind = FieldKind::Ref;
    std::string declared; ///< the C++ type; may be empty
    bool hasDefault = false;
    /// As C++ prints it, such as "[1, 1]". Absent for a default of null.
    std::optional<std::string> defaultText;
    bool isIncidental = false;
    /// The next two are known from 0.26. Null loads although `declared` is no Optional.
    bool isNullable = false;
    std::string requiredType; ///< what the `ty` of the target, or of each item, must be; may be empty
};

struct TypeSchema {
    std::vector<FieldSchema> fields; ///< in the order of their declaration

    const FieldSchema* field(std::string_view name) const;
};

struct OperatorSchema {
    int inputCount = -1; ///< -1 for any
    std::vector<std::string> arguments;
    std::string attrsType;    ///< may be empty although calls carry attributes
    std::string attrsSeen;    ///< what calls carry where attrsType is silent; known from 0.26
    std::string typeRelation; ///< may be empty
    std::optional<int> supportLevel;
    std::optional<int> fusionPattern;
    std::optional<bool> isStateful;
};

/// What one release knows. An entry that did not change is the same object in the next release.
struct Schema {
    template <typename T>
    using Table = std::map<std::string, std::shared_ptr<const T>, std::less<>>;
    using Names = std::set<std::string, std::less<>>;

    Release release;
    Table<TypeSchema> types;
    Table<OperatorSchema> operators;
    Names leafTypes;
    Names typeRelations;
    std::map<std::string, std::string, std::less<>> bases; ///< each type's parent; known from 0.26

    /// Null if the release lacks it.
    const TypeSchema* type(std::string_view key) const;
    const OperatorSchema* op(std::string_view name) const;
};

/// Every release in resources/tvm/schema, oldest first.
const std::vector<Release>& knownReleases();
/// Loaded on first use, from any thread. Null for a release without a schema.
const Schema* schemaOf(Release release);

/// The build option that gives the release this operator, type or function, such as "the PyTorch backend". Empty if
/// there is none. Schemas are of builds without such options.
QString buildOptionFor(std::string_view name, Release release);

/// Releases from this one on use the FFI layout.
constexpr Release kFirstFfiRelease{0, 22};
/// The one release of that layout that irscope writes.
constexpr Release kLatestRelease{0, 26};

} // namespace irscope

#pragma once

#include "model/formats/tosa/wire.h"

namespace irscope::tosa {

struct Version {
    std::int64_t major = 0;
    std::int64_t minor = 60;
    std::int64_t patch = 0;
    bool isDraft = false;

    Schema schema() const { return major == 0 ? Schema::Before1 : Schema::From1; }
    bool isBefore(std::int64_t otherMajor, std::int64_t otherMinor, std::int64_t otherPatch = 0) const
    {
        return std::tuple(major, minor, patch) < std::tuple(otherMajor, otherMinor, otherPatch);
    }
    /// "0.80"
    QString release() const;
    /// "0.80.0d"
    QString text() const;
};

/// An operand or a result.
struct Role {
    std::string name;
    bool isList = false;
    std::vector<std::string> constraints; ///< a rank, "shape", "one", "bool", "float", "index" or "any"

    bool has(std::string_view constraint) const;
};

/// An operator's operands and results in one release. Only the last of either can be a list.
struct Signature {
    std::vector<Role> operands;
    std::vector<Role> results;

    static bool fits(const std::vector<Role>& roles, std::size_t count);
    /// Null if there is no such position.
    static const Role* roleAt(const std::vector<Role>& roles, std::size_t position);
};

/// A 0.x attribute that is an operand in 1.0.
struct MovedField {
    std::string field;
    std::string type; ///< an element type, or the role whose element type it has
};

/// A row of resources/tosa/signatures.json.
struct Definition {
    std::string name;
    std::optional<Signature> before1;
    std::optional<Signature> hybrid; ///< 0.90's form with shape operands
    std::optional<Signature> from1;
    std::string table;             ///< its attribute table in 0.x
    std::vector<MovedField> moved; ///< in the order of the operands
    std::string gains;             ///< the attribute that 1.0 adds
    std::string quantization;      ///< the kind of its quantization_info in MLIR 19
    std::string rule;              ///< how its types must agree
    int skipsNanBefore = 0;        ///< the 0.x release from which it propagates NaN, if it did not always
    bool isSignless = false;       ///< whether it does the same to an unsigned tensor that is called signed

    /// Null if the release lacks the operator.
    const Signature* signatureIn(const Version& version, std::size_t operandCount) const;
    /// What a 0.x release does, in the words of nan_mode.
    QString nanModeIn(const Version& version) const;
    /// Which operand a moved field is in 1.0. Past every operand for any other field.
    std::size_t positionOf(std::string_view field) const;
};

/// Null for a name that is no operator.
const Definition* findDefinition(std::string_view name);

} // namespace irscope::tosa

#pragma once

#include "model/formats/mlir/module.h"
#include "model/formats/tosa/signature.h"

namespace irscope {
class OperatorRegistry;
}

// How MLIR has written TOSA over the years, from resources/mlir/tosa.json.
namespace irscope::mlir {

/// An attribute that an operator's meaning depends on.
struct Field {
    enum class Kind { Integers, Integer, Number, Flag, Type, Text, Word };

    std::string name;
    std::string otherName; ///< that MLIR has or had for it
    Kind kind = Kind::Integers;
    bool isOptional = false;
    QMap<QString, QString> words; ///< TOSA's by MLIR's
};

struct TosaSpelling {
    const tosa::Definition* definition = nullptr; ///< null for an operation that is not TOSA's
    std::span<const Field> fields;
    std::string_view obsolete; ///< an attribute that marks a form from before TOSA 0.60
};

TosaSpelling tosaSpellingOf(std::string_view name);
/// Whether MLIR's printer leaves out this value of a TOSA attribute.
bool isTosaDefault(const Attribute& attribute);
/// Whether the text has a name that came with TOSA 1.0.
bool isTosa1(const Module& module);

/// Gives tosa.conv2d what the registry knows of CONV2D, and so on.
void addTosaSpellings(OperatorRegistry& registry);

} // namespace irscope::mlir

#pragma once

#include "model/formats/mlir/module.h"

namespace irscope::mlir {

/// What the type after the colon of a custom form says of its one result.
enum class ResultRule { Same, Last, Element, Position, Boolean, Nothing };

/// What resources/mlir/syntax.json and the usual names say of an operation.
struct OperationFacts {
    std::string_view name; ///< in full
    Role role = Role::Plain;
    ResultRule result = ResultRule::Same;
};

/// The result may refer to `spelling`.
OperationFacts factsOf(std::string_view spelling);
/// Whether a word without a dot is an operation's name, also where no result stands before it.
bool isBareOperation(std::string_view word);
/// Whether a word of a custom form only separates its parts.
bool isSeparator(std::string_view word);

} // namespace irscope::mlir

#pragma once

#include "model/formats/mlir/scanner.h"

// Looking ahead in a custom form, whose end only its dialect knows. None of these moves the scanner.
namespace irscope::mlir {

/// Results and '=', a generic name and '(', or a custom name.
bool startsOperation(Scanner ahead);
/// An alias's definition, or the section of resources.
bool startsDefinition(Scanner ahead);

enum class Braces { Empty, Dictionary, Region, Operands };
/// What the '{' that comes next opens.
Braces bracesAhead(Scanner ahead);

/// Whether the text starts as MLIR does, and is no log of several dumps. Quick.
bool looksLikeMlir(std::string_view text);

} // namespace irscope::mlir

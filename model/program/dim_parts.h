#pragma once

#include "model/program/dim.h"

namespace irscope::program {

/// The outermost operation of an extent's formula, for whoever spells it in another language.
struct DimParts {
    enum Kind { Leaf, Sum, Product, Quotient, Minimum, Maximum };

    Kind kind = Leaf; ///< a leaf is a number, a symbol or unknown
    Dim left;
    Dim right;
};

DimParts partsOf(const Dim& extent);
/// Unlike text(), it tells anonymous symbols apart.
QString uniqueText(const Dim& extent);

} // namespace irscope::program

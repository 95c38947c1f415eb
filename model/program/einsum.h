#pragma once

#include "model/program/builder.h"

namespace irscope::program {

/// NumPy's einsum, as matrix products from left to right. Throws TypeError.
Expr einsum(const QString& equation, const Exprs& operands);

} // namespace irscope::program

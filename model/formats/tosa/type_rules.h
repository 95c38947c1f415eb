#pragma once

#include "model/formats/tosa/tosa_program.h"
#include "model/program/ops/window.h"

namespace irscope::tosa {

/// The releases of MLIR that a module can be written for.
enum class Mlir { V19 = 19, V22 = 22 };

/// How RESIZE maps one axis: output i lies at (i * denominator + offset) / numerator in the input.
struct ResizeAxis {
    Dim numerator;
    Dim denominator;
    Dim offset;
    Dim border;

    Dim travel(const Dim& input) const { return (input - 1) * numerator - offset + border; }
    Dim outputExtent(const Dim& input) const { return floorDiv(travel(input), denominator) + 1; }
};

/// Of a convolution or a pool. Throws TypeError.
program::Window windowOf(const TosaOperator& op, std::size_t spatialRank);
/// Of a RESCALE of any version.
bool roundsTwice(const TosaOperator& op);

/// What in the operation's types or attributes that MLIR's verifier would reject, or would let pass
/// although it has no meaning. Empty if nothing. The program must have no other errors.
QString typeError(const TosaProgram& program, const Operation& operation, Mlir mlir);

} // namespace irscope::tosa

#pragma once

#include "model/program/operator.h"

namespace irscope::program {

/// Builder gives these operators their types, and the interpreter enters their regions.
struct Structural {
    Types resultTypes(const OperandTypes& /*in*/) const { throw Unsupported(u"it has no type rule"_s); }
    Arrays evaluate(Evaluation& /*run*/) const { throw Unsupported(u"it has no kernel"_s); }
};

/// (condition), with a region for each branch.
struct If : Structural {
    static constexpr auto kName = "if";
};

/// (values...), with a region for the condition and one for the body.
struct While : Structural {
    static constexpr auto kName = "while";
};

/// What could not be lifted. It has the types that the source or a type rule gives it, and cannot run.
struct Opaque : Structural {
    QString sourceName;
    /// A clause such as "it calls a TIR kernel". Empty if it only follows another opaque operation.
    QString reason;

    static constexpr auto kName = "opaque";
};

} // namespace irscope::program

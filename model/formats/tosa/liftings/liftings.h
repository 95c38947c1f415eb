#pragma once

#include "model/formats/tosa/tosa_call.h"
#include "model/program/expressions.h"

// The meaning of TOSA's operators. An operation has passed its type rule before it is lifted. Integer arithmetic is
// done in int64, which holds every step of the specification's.
namespace irscope::tosa {

using namespace program;

class Liftings {
public:
    explicit Liftings(OperatorRegistry& registry)
        : m_column(registry, kLiftingColumn)
    {
    }

    void add(const char* names, std::function<Lifted(const TosaCall&)> lift)
    {
        m_column.add(names,
                     [typed = std::move(lift)](const Call& c) { return typed(static_cast<const TosaCall&>(c)); });
    }

private:
    LiftingColumn m_column;
};

void addElementwiseLiftings(Liftings& liftings);
void addLayerLiftings(Liftings& liftings);
void addMovementLiftings(Liftings& liftings);

inline Expr wide(Expr x)
{
    return cast(x, DType::Int64);
}

inline Expr isNan(Expr x)
{
    return notEqual(x, x);
}

/// x in the given dtype, less the named zero point.
Expr withoutZeroPoint(const TosaCall& c, Expr x, std::string_view field, DType dtype);
/// An int64 plus output_zp, saturated to the result's dtype.
Expr requantized(const TosaCall& c, Expr x);
/// Of integers that are not negative: how many bits each takes.
Expr bitLength(Expr x);

} // namespace irscope::tosa

#include "model/formats/tosa/liftings/tosa_liftings.h"

#include "model/formats/tosa/liftings/liftings.h"

namespace irscope {

void addTosaLiftings(OperatorRegistry& registry)
{
    tosa::Liftings liftings(registry);
    tosa::addElementwiseLiftings(liftings);
    tosa::addLayerLiftings(liftings);
    tosa::addMovementLiftings(liftings);
}

} // namespace irscope

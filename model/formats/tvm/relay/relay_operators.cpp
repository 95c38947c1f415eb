#include "model/formats/tvm/relay/relay_operators.h"

#include "model/formats/tvm/lift/lift_module.h"
#include "model/formats/tvm/relay/liftings.h"

namespace irscope {

void addRelayLiftings(OperatorRegistry& registry)
{
    using namespace relay;
    LiftingColumn column(registry, kTvmLiftingColumn);
    for (const auto add :
         {addArithmeticLiftings, addReductionLiftings, addShapeLiftings, addIndexingLiftings, addLayerLiftings,
          addNormalizationLiftings, addImageLiftings, addDetectionLiftings, addQuantizedLiftings})
        add(column);
}

} // namespace irscope

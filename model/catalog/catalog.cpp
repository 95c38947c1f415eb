#include "model/catalog/catalog.h"

#include "model/catalog/lifters.h"
#include "model/catalog/related_files.h"
#include "model/formats/marvell/region_document.h"
#include "model/formats/marvell/support_forecast.h"
#include "model/formats/mlir/mlir_document.h"
#include "model/formats/mlir/tosa_spellings.h"
#include "model/formats/onnx/liftings/onnx_liftings.h"
#include "model/formats/onnx/onnx_document.h"
#include "model/formats/tbe/kernel_document.h"
#include "model/formats/tosa/liftings/tosa_liftings.h"
#include "model/formats/tosa/tosa_document.h"
#include "model/formats/tvm/executor/executor_document.h"
#include "model/formats/tvm/executor/params_document.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/json/schema_columns.h"
#include "model/formats/tvm/relax/relax_operators.h"
#include "model/formats/tvm/relay/relay_operators.h"
#include "model/formats/tvm/text/text_document.h"
#include "model/formats/tvm/timings/timings_document.h"
#include "model/registry/operator_registry.h"

namespace irscope {

const std::vector<Format>& formats()
{
    // The first that recognises a file reads it, so those that need not parse it come first.
    static const std::vector<Format> all{
        tvmParamsFormat(), tosaFormat(),      onnx_format::onnxFormat(), mlirFormat(),
        tvmIrFormat(),     tbeFormat(),       marvellFormat(),           tvmByocFormat(),
        tvmGraphFormat(),  relayTextFormat(), tvmTimingsFormat(),
    };
    return all;
}

DocumentPtr readDocument(const std::shared_ptr<const Source>& source, Progress& progress)
{
    for (const Format& format : formats()) {
        if (format.recognises(*source))
            return format.read(source, progress);
    }
    refuseUnreadable(*source);
}

std::shared_ptr<const OperatorRegistry> makeOperatorRegistry(const QStringList& operatorFiles)
{
    const auto addColumns = [](OperatorRegistry& registry) {
        addSchemaColumns(registry);
        addRelayLiftings(registry);
        addRelaxLiftings(registry);
        addTosaLiftings(registry);
        mlir::addTosaSpellings(registry);
        onnx_format::addOnnxLiftings(registry);
    };
    return OperatorRegistry::create(addColumns, operatorFiles);
}

const Accelerator& marvellAccelerator()
{
    static const Accelerator accelerator{
        u"Marvell"_s, [](Dialect dialect) { return canLift(dialect) && dialect != Dialect::Marvell; },
        forecastMarvellSupport};
    return accelerator;
}

} // namespace irscope

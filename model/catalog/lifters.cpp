#include "model/catalog/lifters.h"

#include "model/formats/marvell/lift_region.h"
#include "model/formats/mlir/mlir_document.h"
#include "model/formats/onnx/lifter.h"
#include "model/formats/tosa/lifter.h"
#include "model/formats/tvm/lift/lift_module.h"
#include "model/formats/tvm/text/text_document.h"

#include <algorithm>

namespace irscope {
namespace {

struct Lifter {
    Dialect dialect;
    decltype(&liftDocument) lift;
};

constexpr Lifter kLifters[]{
    {Dialect::Relay, liftTvmModule}, {Dialect::Relax, liftTvmModule}, {Dialect::Marvell, liftMarvellRegion},
    {Dialect::Tosa, tosa::liftFile}, {Dialect::Mlir, mlir::liftMlir}, {Dialect::Onnx, onnx_format::liftModel},
};

} // namespace

bool canLift(Dialect dialect)
{
    return std::ranges::count(kLifters, dialect, &Lifter::dialect) > 0;
}

program::Program liftDocument(const SourceDocument& document, const OperatorRegistry& operators,
                              const program::ShapeOverrides& overrides, Progress& progress)
{
    if (!canLift(document.dialect()))
        throw Failure(u"its format, %1, does not say what a graph computes"_s.arg(document.formatName()));
    const Lifter& lifter = *std::ranges::find(kLifters, document.dialect(), &Lifter::dialect);
    program::Program lifted = lifter.lift(document, operators, overrides, progress);
    relay_text::explainTypeErrors(document, lifted.problems);
    return lifted;
}

} // namespace irscope

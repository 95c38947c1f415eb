#include "model/document/dialect.h"

#include "model/core/text.h"

namespace irscope {

QString dialectName(Dialect dialect)
{
    switch (dialect) {
    case Dialect::Relay:
        return u"Relay"_s;
    case Dialect::Relax:
        return u"Relax"_s;
    case Dialect::Tir:
        return u"TIR"_s;
    case Dialect::OtherTvmIr:
        return u"other TVM IR"_s;
    case Dialect::ExecutorGraph:
        return u"TVM executor graph"_s;
    case Dialect::SerializerGraph:
        return u"TVM serializer graph"_s;
    case Dialect::Weights:
        return u"weights"_s;
    case Dialect::Marvell:
        return u"Marvell"_s;
    case Dialect::Tosa:
        return u"TOSA"_s;
    case Dialect::Mlir:
        return u"MLIR"_s;
    case Dialect::Tbe:
        return u"TBE"_s;
    case Dialect::Onnx:
        return u"ONNX"_s;
    case Dialect::Timings:
        return u"timings"_s;
    }
    return {};
}

} // namespace irscope

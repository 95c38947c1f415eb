#include "model/formats/onnx/data_types.h"

#include "model/core/text.h"

#include <QStringList>

namespace irscope::onnx_format {
namespace {

const QStringList& dataTypeNames()
{
    static const QStringList names =
        u" float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128 "
        "bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4 int4 float4_e2m1fn float8_e8m0fnu "
        "uint2 int2"_s.split(u' ');
    return names;
}

} // namespace

QString dataTypeName(std::int64_t number)
{
    return number >= 0 && number < dataTypeNames().size() ? dataTypeNames()[number] : u"type %1"_s.arg(number);
}

int dataTypeOf(DType dtype)
{
    return static_cast<int>(std::max<qsizetype>(dataTypeNames().indexOf(dtype.name()), 0));
}

} // namespace irscope::onnx_format

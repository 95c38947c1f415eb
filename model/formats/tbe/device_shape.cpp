#include "model/formats/tbe/device_shape.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <QStringList>
#include <QtNumeric>

#include <algorithm>
#include <array>
#include <numeric>

namespace irscope::tbe {
namespace {

/// The side of the blocks that the cube unit multiplies.
constexpr std::int64_t kBlock = 16;

std::int64_t roundedUpQuotient(std::int64_t dividend, std::int64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

std::int64_t blocks(std::int64_t extent)
{
    return roundedUpQuotient(extent, kBlock);
}

[[noreturn]] void refuse(const Shape& shape, const QString& format)
{
    throw Failure(u"the shape %1 cannot have the format %2"_s.arg(shapeText(shape), printable(format)));
}

std::array<std::int64_t, 4> paddedToNchw(const Shape& shape, const QString& shortShapeAxes)
{
    const QString all = u"NCHW"_s;
    const auto rank = static_cast<qsizetype>(shape.size());
    const QString axes = shortShapeAxes.size() == rank ? shortShapeAxes : rank == 4 ? all : all.mid(1, rank);
    std::array<std::int64_t, 4> padded{1, 1, 1, 1};
    for (qsizetype axis = 0; axis < rank; ++axis)
        padded.at(all.indexOf(axes[axis])) = shape[axis];
    return padded;
}

Shape fractalZ(const std::array<std::int64_t, 4>& filter, std::int64_t groups)
{
    const auto [n, c, h, w] = filter;
    if (groups < 1 || n % groups != 0)
        throw Failure(u"%1 filters cannot form %2 groups"_s.arg(n).arg(groups));
    // Groups are packed side by side until they fill whole blocks.
    const std::int64_t outputs = n / groups;
    const auto toFillBlocks = [](std::int64_t extent) { return kBlock / std::gcd(extent, kBlock); };
    const std::int64_t packed = std::min(groups, std::lcm(toFillBlocks(c), toFillBlocks(outputs)));
    return {checkedProduct({roundedUpQuotient(groups, packed), blocks(checkedProduct({packed, c})), h, w}),
            blocks(packed * outputs), kBlock, kBlock};
}

Shape fractalNz(const Shape& shape)
{
    if (shape.size() == 1) {
        if (shape[0] != 1 && shape[0] % kBlock != 0)
            refuse(shape, u"FRACTAL_NZ"_s);
        return shape;
    }
    Shape result(shape.begin(), shape.end() - 2);
    result.insert(result.end(), {blocks(shape.back()), blocks(shape[shape.size() - 2]), kBlock, kBlock});
    return result;
}

} // namespace

std::int64_t checkedProduct(std::initializer_list<std::int64_t> factors)
{
    std::int64_t result = 1;
    for (const std::int64_t factor : factors) {
        if (qMulOverflow(result, factor, &result))
            throw Failure(u"a device shape does not fit in 64 bits"_s);
    }
    return result;
}

QString defaultFormat(const Shape& shape)
{
    return shape.size() == 4 ? u"NCHW"_s : u"ND"_s;
}

Shape deviceShape(const Shape& logical, const QString& format, std::int64_t groups, const QString& shortShapeAxes)
{
    if (std::ranges::any_of(logical, [](std::int64_t extent) { return extent < 0; }))
        throw Failure(u"the shape %1 is not static"_s.arg(shapeText(logical)));
    Shape shape = logical.empty() ? Shape{1} : logical;
    if (format == "ND"_L1 || format == "NCHW"_L1)
        return shape;
    if (format == "FRACTAL_NZ"_L1)
        return fractalNz(shape);
    if (shape.size() > 4 || (format != "NC1HWC0"_L1 && format != "FRACTAL_Z"_L1 && format != "C1HWNCoC0"_L1))
        refuse(shape, format);
    const std::array<std::int64_t, 4> padded = paddedToNchw(shape, shortShapeAxes);
    if (format == "FRACTAL_Z"_L1)
        return fractalZ(padded, groups);
    if (format == "C1HWNCoC0"_L1)
        return {blocks(padded[1]), padded[2], padded[3], padded[0], kBlock, kBlock};
    return {padded[0], blocks(padded[1]), padded[2], padded[3], kBlock};
}

QString shapeText(const Shape& shape)
{
    QStringList extents;
    for (const std::int64_t extent : shape)
        extents << QString::number(extent);
    return u'[' + extents.join(u',') + u']';
}

} // namespace irscope::tbe

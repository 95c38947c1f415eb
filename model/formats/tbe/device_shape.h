#pragma once

#include <QString>

#include <cstdint>
#include <vector>

namespace irscope::tbe {

using Shape = std::vector<std::int64_t>;

/// Throws Failure if it overflows.
std::int64_t checkedProduct(std::initializer_list<std::int64_t> factors);

/// "NCHW" at rank 4, and "ND" otherwise.
QString defaultFormat(const Shape& shape);

/// The shape of a tensor as the device stores it. `groups` matters to a FRACTAL_Z filter only.
/// `shortShapeAxes`, such as "NC", names the axes of a shape of that rank. Throws Failure for a
/// format whose layout is not known or that the shape does not fit.
Shape deviceShape(const Shape& logical, const QString& format, std::int64_t groups = 1,
                  const QString& shortShapeAxes = {});

/// "[1,3,224,224]".
QString shapeText(const Shape& shape);

} // namespace irscope::tbe

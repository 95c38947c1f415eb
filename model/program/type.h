#pragma once

#include "model/core/dtype.h"
#include "model/program/dim.h"

#include <span>
#include <vector>

namespace irscope::program {

using Shape = std::vector<Dim>;
/// A static shape, or a list of axes, strides or positions.
using Ints = std::vector<std::int64_t>;

/// Of a tensor. The default says nothing, not even that it is one.
struct Type {
    DType dtype;
    Shape shape;
    bool isRanked = dtype.isKnown();

    /// Whether core operators can take it.
    bool isKnown() const { return dtype.isKnown() && isRanked; }
    std::int64_t rank() const { return std::ssize(shape); }
    bool operator==(const Type&) const = default;
    /// "float32[1,n,?]".
    QString text() const;
};

using Types = std::vector<Type>;

/// "[1,n,?]".
QString textOf(const Shape& shape);
Shape shapeOf(std::span<const std::int64_t> sizes);
/// Absent unless every extent is a number.
std::optional<Ints> sizesOf(const Shape& shape);
Dim productOf(std::span<const Dim> extents);
/// The extents from `first` up to `last`, or to the end.
Shape partOf(const Shape& shape, std::size_t first, std::size_t last = -1);
Shape operator+(Shape left, const Shape& right);
/// `first`, `first` + 1... up to `last`.
Ints axesBetween(std::int64_t first, std::int64_t last);
/// The axes of extent 1 without which the longer shape is the shorter one. Empty if there are none such.
Ints unitAxesBeyond(const Shape& longer, const Shape& shorter);

bool mayEqual(const Shape& left, const Shape& right);
/// What either leaves open agrees with anything.
bool mayEqual(const Type& left, const Type& right);

/// These throw TypeError.
/// Counts a negative axis from the end.
std::int64_t checkedAxis(std::int64_t axis, std::int64_t rank);
/// The same for distinct axes, which it sorts.
Ints checkedAxes(Ints axes, std::int64_t rank);
/// As NumPy broadcasts.
Shape broadcastShape(const Shape& left, const Shape& right);

} // namespace irscope::program

#include "model/program/type.h"

#include "model/program/errors.h"

#include <QStringList>

#include <algorithm>
#include <numeric>

namespace irscope::program {

QString Type::text() const
{
    if (!isRanked)
        return dtype.isKnown() ? dtype.name() + u"[…]"_s : u"?"_s;
    return dtype.name() + textOf(shape);
}

QString textOf(const Shape& shape)
{
    QStringList extents;
    for (const Dim& extent : shape)
        extents << extent.text();
    return u'[' + elided(extents.join(u','), 200) + u']';
}

Shape shapeOf(std::span<const std::int64_t> sizes)
{
    return {sizes.begin(), sizes.end()};
}

std::optional<Ints> sizesOf(const Shape& shape)
{
    Ints sizes;
    sizes.reserve(shape.size());
    for (const Dim& extent : shape) {
        if (!extent.isStatic())
            return std::nullopt;
        sizes.push_back(*extent.number());
    }
    return sizes;
}

Dim productOf(std::span<const Dim> extents)
{
    return std::accumulate(extents.begin(), extents.end(), Dim(1), std::multiplies<>());
}

Shape partOf(const Shape& shape, std::size_t first, std::size_t last)
{
    last = std::min(last, shape.size());
    return {shape.data() + std::min(first, last), shape.data() + last};
}

Ints unitAxesBeyond(const Shape& longer, const Shape& shorter)
{
    Ints axes;
    std::size_t matched = 0;
    for (std::int64_t axis = 0; axis < std::ssize(longer); ++axis) {
        if (matched < shorter.size() && longer[axis] == shorter[matched])
            ++matched;
        else if (longer[axis] == 1)
            axes.push_back(axis);
        else
            return {};
    }
    return matched == shorter.size() ? axes : Ints();
}

Shape operator+(Shape left, const Shape& right)
{
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

Ints axesBetween(std::int64_t first, std::int64_t last)
{
    Ints axes(std::max<std::int64_t>(last - first, 0));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

bool mayEqual(const Shape& left, const Shape& right)
{
    return std::ranges::equal(left, right, [](const Dim& one, const Dim& other) { return mayEqual(one, other); });
}

bool mayEqual(const Type& left, const Type& right)
{
    return (left.dtype == right.dtype || !left.dtype.isKnown() || !right.dtype.isKnown())
           && (!left.isRanked || !right.isRanked || mayEqual(left.shape, right.shape));
}

std::int64_t checkedAxis(std::int64_t axis, std::int64_t rank)
{
    require(axis >= -rank && axis < rank, "axis %1 is outside a tensor of rank %2", axis, rank);
    return axis < 0 ? axis + rank : axis;
}

Ints checkedAxes(Ints axes, std::int64_t rank)
{
    for (std::int64_t& axis : axes)
        axis = checkedAxis(axis, rank);
    std::sort(axes.begin(), axes.end());
    require(std::ranges::adjacent_find(axes) == axes.end(), "an axis is given twice");
    return axes;
}

Shape broadcastShape(const Shape& left, const Shape& right)
{
    const bool isLeftLonger = left.size() >= right.size();
    const Shape& shorter = isLeftLonger ? right : left;
    Shape result = isLeftLonger ? left : right;
    for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
        Dim& extent = result[result.size() - shorter.size() + axis];
        const Dim& other = shorter[axis];
        if (other == 1 || other == extent)
            continue;
        require(extent == 1 || !extent.isStatic() || !other.isStatic(), "the shapes %1 and %2 do not broadcast", left,
                right);
        // Of two symbolic extents, either may turn out to be 1.
        if (extent == 1 || other.isStatic())
            extent = other;
        else if (!extent.isStatic())
            extent = Dim::unknown();
    }
    return result;
}

} // namespace irscope::program

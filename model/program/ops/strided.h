#pragma once

#include "model/program/array.h"

#include <array>
#include <functional>

namespace irscope::program {

/// In elements, for row-major order.
Ints stridesOf(const Ints& shape);
/// The strides that read an array as if it were broadcast to the shape.
Ints broadcastStrides(const Ints& from, const Ints& shape);

/// Neighbours along the last axes of a shape, and where they lie in up to three arrays.
struct Stretch {
    std::int64_t first = 0; ///< in row-major order of the shape
    std::int64_t count = 0;
    std::array<std::int64_t, 3> offsets{};
    std::array<std::int64_t, 3> steps{};

    std::int64_t at(std::size_t array, std::int64_t element) const { return offsets[array] + element * steps[array]; }
};

/// Walks the shape in row-major order, in stretches as long as the strides allow.
void forEachStretch(const Ints& shape, const std::vector<Ints>& strides,
                    const std::function<void(const Stretch&)>& visit);
/// The same for arrays that broadcast to the shape.
void forEachBroadcast(const Ints& shape, std::span<const Array> arrays,
                      const std::function<void(const Stretch&)>& visit);

Array stridedCopy(const Array& from, Ints shape, const Ints& strides, std::int64_t offset = 0);
/// Picks positions along an axis. -1 picks the one element of `fill`.
Array gatherAlong(const Array& from, std::int64_t axis, std::span<const std::int64_t> positions,
                  const Array& fill = {});

/// A shape seen as [outer, length, inner] around one axis. A lane is the elements along that axis.
struct Lanes {
    Lanes(const Ints& shape, std::int64_t axis);

    std::int64_t count() const { return outer * inner; }
    /// The position of a lane's element, in an array whose axis has the given length.
    std::int64_t at(std::int64_t lane, std::int64_t element, std::int64_t axisLength) const
    {
        return (lane / inner * axisLength + element) * inner + lane % inner;
    }
    std::int64_t at(std::int64_t lane, std::int64_t element) const { return at(lane, element, length); }

    std::int64_t outer = 1;
    std::int64_t length = 1;
    std::int64_t inner = 1;
};

/// Steps to the next position in a shape, in row-major order. False after the last.
bool advance(Ints& position, const Ints& shape);

} // namespace irscope::program

#include "model/program/ops/strided.h"

#include <algorithm>

namespace irscope::program {

Ints stridesOf(const Ints& shape)
{
    Ints strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;)
        strides[axis - 1] = strides[axis] * shape[axis];
    return strides;
}

Ints broadcastStrides(const Ints& from, const Ints& shape)
{
    Ints strides = stridesOf(from);
    for (std::size_t axis = 0; axis < from.size(); ++axis)
        strides[axis] *= from[axis] != 1;
    strides.insert(strides.begin(), shape.size() - from.size(), 0);
    return strides;
}

bool advance(Ints& position, const Ints& shape)
{
    for (std::size_t axis = position.size(); axis-- > 0;) {
        if (++position[axis] < shape[axis])
            return true;
        position[axis] = 0;
    }
    return false;
}

void forEachStretch(const Ints& shape, const std::vector<Ints>& strides,
                    const std::function<void(const Stretch&)>& visit)
{
    if (std::ranges::count(shape, 0))
        return;
    Stretch stretch{.count = 1};
    std::size_t outerRank = shape.size();
    for (; outerRank > 0; --outerRank) {
        const std::size_t axis = outerRank - 1;
        bool continues = true;
        for (std::size_t array = 0; array < strides.size() && shape[axis] != 1; ++array) {
            if (stretch.count == 1)
                stretch.steps[array] = strides[array][axis];
            continues = continues && strides[array][axis] == stretch.steps[array] * stretch.count;
        }
        if (!continues)
            break;
        stretch.count *= shape[axis];
    }
    Ints position(outerRank);
    do {
        for (std::size_t array = 0; array < strides.size(); ++array) {
            stretch.offsets[array] = 0;
            for (std::size_t axis = 0; axis < outerRank; ++axis)
                stretch.offsets[array] += position[axis] * strides[array][axis];
        }
        visit(stretch);
        stretch.first += stretch.count;
    } while (advance(position, shape));
}

void forEachBroadcast(const Ints& shape, std::span<const Array> arrays,
                      const std::function<void(const Stretch&)>& visit)
{
    std::vector<Ints> strides;
    strides.reserve(arrays.size());
    for (const Array& array : arrays)
        strides.push_back(broadcastStrides(array.shape(), shape));
    forEachStretch(shape, strides, visit);
}

Array stridedCopy(const Array& from, Ints shape, const Ints& strides, std::int64_t offset)
{
    Array result(from.dtype(), std::move(shape));
    withElementType(from.dtype(), [&]<typename T>(T) {
        forEachStretch(result.shape(), {strides}, [&](const Stretch& stretch) {
            const T* in = from.data<T>() + offset;
            T* out = result.mutableData<T>() + stretch.first;
            for (std::int64_t element = 0; element < stretch.count; ++element)
                out[element] = in[stretch.at(0, element)];
        });
    });
    return result;
}

Array gatherAlong(const Array& from, std::int64_t axis, std::span<const std::int64_t> positions, const Array& fill)
{
    const Lanes lanes(from.shape(), axis);
    Ints shape = from.shape();
    shape[axis] = std::ssize(positions);
    Array result(from.dtype(), std::move(shape));
    withElementType(from.dtype(), [&]<typename T>(T) {
        T* out = result.mutableData<T>();
        for (std::int64_t outer = 0; outer < lanes.outer && result.size() > 0; ++outer) {
            for (const std::int64_t position : positions) {
                out = position < 0 ? std::fill_n(out, lanes.inner, *fill.data<T>())
                                   : std::copy_n(from.data<T>() + (outer * lanes.length + position) * lanes.inner,
                                                 lanes.inner, out);
            }
        }
    });
    return result;
}

Lanes::Lanes(const Ints& shape, std::int64_t axis)
    : length(shape[axis])
{
    for (std::int64_t other = 0; other < std::ssize(shape); ++other) {
        if (other != axis)
            (other < axis ? outer : inner) *= shape[other];
    }
}

} // namespace irscope::program

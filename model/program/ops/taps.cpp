#include "model/program/ops/taps.h"

#include "model/program/ops/arithmetic.h"
#include "model/program/ops/strided.h"

#include <algorithm>

namespace irscope::program {

Array applyTaps(const Array& x, std::int64_t axis, const Scratch<Taps>& taps, bool isMax)
{
    const Lanes lanes(x.shape(), axis);
    const DType dtype = x.dtype();
    Ints shape = x.shape();
    shape[axis] = std::ssize(taps);
    Array result(dtype, std::move(shape));
    withElementType(dtype, [&]<typename T>(T) {
        const T lowest = dtype.isFloat() ? static_cast<T>(-dtype.largest()) : static_cast<T>(dtype.minimum());
        T* out = result.mutableData<T>();
        std::fill_n(out, result.size(), isMax ? lowest : 0);
        for (std::int64_t outer = 0; outer < lanes.outer && result.size() > 0; ++outer) {
            for (const Taps& sources : taps) {
                for (const Tap& tap : sources) {
                    const T* in = x.data<T>() + (outer * lanes.length + tap.position) * lanes.inner;
                    const auto weight = static_cast<T>(tap.weight);
                    for (std::int64_t inner = 0; inner < lanes.inner; ++inner)
                        out[inner] =
                            isMax ? larger(out[inner], in[inner], dtype) : plus(out[inner], times(in[inner], weight));
                }
                out += lanes.inner;
            }
        }
    });
    return result;
}

} // namespace irscope::program

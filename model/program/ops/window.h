#pragma once

#include "model/program/type.h"

namespace irscope::program {

/// How a convolution or a pool moves along one spatial axis. Every extent that follows from that is computed here.
struct WindowAxis {
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t before = 0; ///< padding
    std::int64_t after = 0;

    /// From a window's first element to its last.
    Dim span(const Dim& kernel) const { return (kernel - 1) * dilation + 1; }
    /// How far the window can move in the padded input.
    Dim travel(const Dim& input, const Dim& kernel) const { return input + before + after - span(kernel); }
    /// With `isCeil`, a last window that overhangs the padding counts too.
    Dim outputExtent(const Dim& input, const Dim& kernel, bool isCeil = false) const
    {
        return (isCeil ? ceilDiv(travel(input, kernel), stride) : floorDiv(travel(input, kernel), stride)) + 1;
    }
    /// How many windows can start before the input ends.
    Dim startsBeforeEnd(const Dim& input) const { return ceilDiv(input + before, stride); }
    /// Of a transposed convolution, whose padding crops its output.
    Dim transposedExtent(const Dim& input, const Dim& kernel) const
    {
        return (input - 1) * stride + span(kernel) - before - after;
    }
    /// Where an element of a window lies in the input. Outside it is padding.
    std::int64_t inputPosition(std::int64_t output, std::int64_t element) const
    {
        return output * stride + element * dilation - before;
    }
};

using Window = std::vector<WindowAxis>;

/// Throws TypeError unless the window suits data of [batch, channels, spatial...].
void requireWindow(const Window& window, const Type& data);

} // namespace irscope::program

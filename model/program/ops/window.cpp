#include "model/program/ops/window.h"

#include "model/program/errors.h"

#include <utility>

namespace irscope::program {

void requireWindow(const Window& window, const Type& data)
{
    require(data.rank() == std::ssize(window) + 2, "the data is %1, and must have rank %2", data, window.size() + 2);
    for (const WindowAxis& axis : window) {
        require(axis.stride > 0 && axis.dilation > 0, "strides and dilations must be positive");
        for (const std::int64_t number : {axis.stride, axis.dilation, axis.before, axis.after})
            require(std::in_range<std::int32_t>(number), "%1 is too large for a stride, a dilation or a padding",
                    number);
    }
}

} // namespace irscope::program

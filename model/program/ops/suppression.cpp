#include "model/program/ops/suppression.h"

#include <algorithm>

namespace irscope::program {
namespace {

/// A box is two opposite corners, in either order.
float intersectionOverUnion(const float* one, const float* other)
{
    float shared = 1;
    float oneArea = 1;
    float otherArea = 1;
    for (const int axis : {0, 1}) {
        const auto [oneStart, oneEnd] = std::minmax(one[axis], one[axis + 2]);
        const auto [otherStart, otherEnd] = std::minmax(other[axis], other[axis + 2]);
        shared *= std::max(std::min(oneEnd, otherEnd) - std::max(oneStart, otherStart), 0.0F);
        oneArea *= oneEnd - oneStart;
        otherArea *= otherEnd - otherStart;
    }
    const float whole = oneArea + otherArea - shared;
    return whole > 0 ? shared / whole : 0;
}

} // namespace

Type SuppressOverlaps::resultTypes(const OperandTypes& in) const
{
    const Shape& boxes = in[1].shape;
    require(boxes.size() == 2 && mayEqual(in[0].shape, boxes + Shape{4}) && mayEqual(in[2].shape, boxes)
                && in[3].rank() == 0,
            "%1 are no boxes of the classes %2", in[0], in[1]);
    return {DType::Bool, boxes};
}

Array SuppressOverlaps::evaluate(Evaluation& run) const
{
    const Array corners = run.in[0].cast(DType::Float32);
    const auto threshold = static_cast<float>(run.in[3].realAt(0));
    Array survives = run.newResult();
    Ints suppressors;
    for (std::int64_t box = 0; box < survives.size(); ++box) {
        run.progress.poll();
        if (box % survives.shape()[1] == 0)
            suppressors.clear();
        const bool isClear = std::ranges::none_of(suppressors, [&](std::int64_t earlier) {
            return run.in[1].realAt(earlier) == run.in[1].realAt(box)
                   && intersectionOverUnion(corners.data<float>() + 4 * box, corners.data<float>() + 4 * earlier)
                          >= threshold;
        });
        survives.mutableData<std::int64_t>()[box] = isClear;
        if (isClear && run.in[2].realAt(box) != 0)
            suppressors.push_back(box);
    }
    return survives;
}

} // namespace irscope::program

#include "model/formats/tbe/node_plan.h"

#include <algorithm>

namespace irscope::tbe {

PlannedTensor plainTensor(const QString& dtype, const Shape& shape, Index value)
{
    return {value, dtype, shape, {.dtype = dtype, .format = defaultFormat(shape), .shape = shape}};
}

void reorder(PlannedTensor& tensor, const Shape& axes)
{
    if (std::ranges::is_sorted(axes))
        return;
    // Broadcasting aligns the last axes, so a shorter shape gains leading ones first.
    Shape& shape = tensor.request.shape;
    shape.insert(shape.begin(), axes.size() - shape.size(), 1);
    tensor.graphShape = shape;
    shape = inOrder(shape, axes);
    tensor.axes = axes;
    tensor.request.format = defaultFormat(shape);
}

Shape inOrder(const Shape& values, const Shape& axes)
{
    Shape result;
    for (const std::int64_t axis : axes)
        result.push_back(values[axis]);
    return result;
}

Shape inverseOrder(const Shape& axes)
{
    Shape inverse(axes.size());
    for (std::int64_t axis = 0; axis < std::ssize(axes); ++axis)
        inverse[axes[axis]] = axis;
    return inverse;
}

void Step::addPermutation(const Shape& order)
{
    inputs.push_back(plainTensor(u"int32"_s, {std::ssize(order)}));
    inputs.back().request.constant = attributeList(order);
}

AttributeValue::List Step::attributeList(const Shape& values)
{
    AttributeValue::List list;
    for (const std::int64_t value : values)
        list.push_back({value});
    return list;
}

} // namespace irscope::tbe

#include "model/formats/tbe/kernel_chain.h"

#include <algorithm>

namespace irscope::tbe {
namespace {

/// An axis of one element may change places without moving any.
bool movesElements(const PlannedTensor& tensor)
{
    Shape longAxes = tensor.axes;
    std::erase_if(longAxes, [&](std::int64_t axis) { return tensor.graphShape[axis] == 1; });
    return !std::ranges::is_sorted(longAxes);
}

/// The same value and dtype, in the default format of that shape.
PlannedTensor unblocked(PlannedTensor tensor, const Shape& shape, const Shape& axes)
{
    tensor.request = {.dtype = tensor.request.dtype, .format = defaultFormat(shape), .shape = shape};
    tensor.axes = axes;
    return tensor;
}

} // namespace

void KernelChain::write(const PlannedTensor& output)
{
    if (output.value != kNone)
        m_written.insert(output.value, {output.value, output});
}

void KernelChain::adapt(Held& held, Step step, const PlannedTensor& form)
{
    const TensorRequest& wanted = form.request;
    const QStringList parts{step.op->name,
                            wanted.dtype,
                            wanted.format,
                            shapeText(wanted.shape),
                            shapeText(form.axes),
                            shapeText(held.form.axes),
                            QString::number(wanted.groups)};
    const std::pair key{held.buffer, parts.join(u' ')};
    if (!m_adapted.contains(key)) {
        step.inputs.insert(step.inputs.begin(), held.form);
        step.outputs = {form};
        m_adapters.push_back({std::move(step), held.buffer, m_bufferCount});
        m_adapted.insert(key, m_bufferCount++);
    }
    held = {m_adapted.value(key), form};
}

void KernelChain::changeFormat(Held& held, const QString& format, std::int64_t groups)
{
    if (held.form.request.format == format)
        return;
    PlannedTensor form = held.form;
    form.request.format = format;
    form.request.groups = groups;
    // MindSpore calls the default format NCHW here, at any rank.
    const auto nameOf = [](const PlannedTensor& it) { return it.isBlocked() ? it.request.format : u"NCHW"_s; };
    Step step{findOperator(u"TransData"_s)};
    step.set(u"src_format"_s, {nameOf(held.form)});
    step.set(u"dst_format"_s, {nameOf(form)});
    step.set(u"groups"_s, AttributeValue{groups});
    adapt(held, std::move(step), form);
}

void KernelChain::transpose(Held& held, const Shape& order, const PlannedTensor& form)
{
    Step step{findOperator(u"TransposeNOD"_s)};
    step.addPermutation(order);
    adapt(held, std::move(step), form);
}

void KernelChain::restoreGraphOrder(Held& held)
{
    changeFormat(held, defaultFormat(held.form.request.shape), 1);
    const PlannedTensor plain = unblocked(held.form, held.form.graphShape, {});
    if (movesElements(held.form))
        transpose(held, inverseOrder(held.form.axes), plain);
    held.form = plain;
}

Index KernelChain::read(const PlannedTensor& input)
{
    if (!m_written.contains(input.value))
        return kNone;
    Held held = m_written.value(input.value);
    const TensorRequest& wanted = input.request;
    if (!held.form.isArrangedLike(input)) {
        restoreGraphOrder(held);
        held.form.graphShape = input.graphShape;
        if (movesElements(input)) {
            held.form = unblocked(held.form, input.graphShape, {});
            transpose(held, input.axes, unblocked(held.form, inOrder(input.graphShape, input.axes), input.axes));
        }
        held.form = unblocked(held.form, wanted.shape, input.axes);
    } else if (held.form.request.format != wanted.format) {
        changeFormat(held, defaultFormat(wanted.shape), 1);
    }
    if (held.form.request.dtype != wanted.dtype) {
        PlannedTensor form = held.form;
        form.request.dtype = wanted.dtype;
        Step step{findOperator(u"Cast"_s)};
        step.set(u"dst_type"_s, AttributeValue{castCode(wanted.dtype)});
        adapt(held, std::move(step), form);
    }
    changeFormat(held, wanted.format, wanted.groups);
    return held.buffer;
}

bool KernelChain::passOn(const NodePlan::View& view, const std::optional<Shape>& shape)
{
    if (!m_written.contains(view.operand))
        return false;
    Held held = m_written.value(view.operand);
    const Index before = held.buffer;
    if (shape != held.form.graphShape) {
        restoreGraphOrder(held);
        held.form = unblocked(held.form, shape.value_or(held.form.graphShape), {});
        held.form.graphShape = held.form.request.shape;
    }
    held.form.value = view.result;
    m_written.insert(view.result, held);
    return held.buffer != before;
}

} // namespace irscope::tbe

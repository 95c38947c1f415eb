#include "model/formats/tbe/operator_signatures.h"

#include <QStringList>

#include <algorithm>

namespace irscope::tbe {
namespace {

QString placementsText(const TensorRequests& tensors)
{
    QStringList parts;
    for (const std::optional<TensorRequest>& tensor : tensors) {
        if (tensor)
            parts << printable(tensor->dtype) + u' ' + tensor->format;
    }
    parts.removeDuplicates();
    return parts.join(u", "_s);
}

bool fitsSignature(const TensorRequests& tensors, const std::vector<Slot>& places, std::span<const Placement> listed)
{
    const std::vector<const Slot*> slotOf = slotsOfTensors(places, tensors.size());
    for (std::size_t position = 0; position < slotOf.size(); ++position) {
        const std::optional<TensorRequest>& tensor = tensors[position];
        if (!tensor)
            continue;
        const Placement& wanted = listed[slotOf[position] - places.data()];
        const QString format = wanted.format == "default"_L1 ? defaultFormat(tensor->shape) : wanted.format;
        if (wanted.dtype != tensor->dtype || (!format.isEmpty() && format != tensor->format))
            return false;
    }
    return true;
}

/// An operator without signatures leaves the choice to the toolchain, so any one dtype of the table will do.
bool isListed(const NodeRequest& node)
{
    const OperatorSpec& op = *node.op;
    if (op.signatures.empty()) {
        const QString dtype = node.inputs.front().value_or(TensorRequest()).dtype;
        const auto hasIt = [&](const std::optional<TensorRequest>& it) { return !it || it->dtype == dtype; };
        return isListedDtype(dtype) && std::ranges::all_of(node.inputs, hasIt)
               && std::ranges::all_of(node.outputs, hasIt);
    }
    return std::ranges::any_of(op.signatures, [&](std::span<const Placement> listed) {
        return fitsSignature(node.inputs, op.inputs, listed)
               && fitsSignature(node.outputs, op.outputs, listed.subspan(op.inputs.size()));
    });
}

} // namespace

QString unlistedSignature(const NodeRequest& node)
{
    return isListed(node) ? QString()
                          : u"the operator table does not list %1 from %2 to %3"_s.arg(
                              node.op->name, placementsText(node.inputs), placementsText(node.outputs));
}

} // namespace irscope::tbe

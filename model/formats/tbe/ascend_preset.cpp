#include "model/formats/tbe/ascend_preset.h"

#include "model/formats/tbe/node_matcher.h"

#include <QHash>

#include <algorithm>

namespace irscope::tbe {
namespace {

bool isCastStep(const Step& step)
{
    return step.op->name == "Cast"_L1;
}

/// Whether broadcasting against `lead` still lines up once both have its blocked format.
bool canShareFormat(const Shape& shape, const TensorRequest& lead)
{
    const std::size_t rank = shape.size();
    if (lead.format == "NC1HWC0"_L1)
        return (rank == 3 || rank == 4) && lead.shape.size() == 4 && shape[rank - 3] == lead.shape[1];
    return rank >= 2 && lead.shape.size() >= 2 && std::equal(shape.end() - 2, shape.end(), lead.shape.end() - 2);
}

void followFormat(Step& step, const TensorRequest& lead)
{
    if (!step.op->followedFormats.isEmpty() && !step.op->followedFormats.contains(lead.format))
        return;
    std::vector<TensorRequest*> followers{&step.outputs.front().request};
    const std::vector<const Slot*> slotOf = slotsOfTensors(step.op->inputs, step.inputs.size());
    for (std::size_t position = 0; position < slotOf.size(); ++position) {
        TensorRequest& input = step.inputs[position].request;
        const bool isScalar =
            input.shape != lead.shape && std::ranges::count(input.shape, 1) == std::ssize(input.shape);
        if (slotOf[position]->ascend.format.isEmpty() && !isScalar)
            followers.push_back(&input);
    }
    if (!std::ranges::all_of(followers, [&](const TensorRequest* it) { return canShareFormat(it->shape, lead); }))
        return;
    for (TensorRequest* follower : followers)
        follower->format = lead.format;
}

void followInputs(Step& step, const GraphPlan& graphPlan)
{
    const PlannedTensor* blocked = nullptr;
    const PlannedTensor* narrowed = nullptr;
    for (const PlannedTensor& input : step.inputs) {
        const PlannedTensor* output = graphPlan.producedAs(input);
        if (!output)
            continue;
        if (!narrowed && output->request.dtype != output->graphDtype)
            narrowed = output;
        if (!blocked && output->isArrangedLike(input) && output->isBlocked())
            blocked = output;
    }
    if (blocked && step.op->inScope == OperatorSpec::InScope::ElementWise)
        followFormat(step, blocked->request);
    const auto narrow = [&](PlannedTensor& tensor) {
        if (narrowed && tensor.graphDtype == narrowed->graphDtype)
            tensor.request.dtype = narrowed->request.dtype;
    };
    std::ranges::for_each(step.inputs, narrow);
    if (!isCastStep(step))
        std::ranges::for_each(step.outputs, narrow);
}

void placeBySlots(std::vector<PlannedTensor>& tensors, const std::vector<Slot>& places, bool hasImageData)
{
    const std::vector<const Slot*> slotOf = slotsOfTensors(places, tensors.size());
    for (std::size_t position = 0; position < slotOf.size(); ++position) {
        const Placement& preset = slotOf[position]->ascend;
        TensorRequest& tensor = tensors[position].request;
        if (!preset.dtype.isEmpty())
            tensor.dtype = preset.dtype;
        if (!preset.format.isEmpty() && preset.format != "default"_L1
            && (hasImageData || preset.format != "NC1HWC0"_L1))
            tensor.format = preset.format;
    }
}

} // namespace

void applyAscendPreset(GraphPlan& graphPlan, Progress& progress)
{
    QHash<Index, Index> beforeDroppedCast;
    for (NodePlan& plan : graphPlan.plans) {
        progress.poll();
        for (Step& step : plan.steps) {
            for (PlannedTensor& input : step.inputs)
                input.value = beforeDroppedCast.value(input.value, input.value);
            followInputs(step, graphPlan);
            if (!isDeviceFloat(step.inputs.front()))
                continue;
            const bool hasImageData = step.inputs.front().request.shape.size() == 4;
            placeBySlots(step.inputs, step.op->inputs, hasImageData);
            placeBySlots(step.outputs, step.op->outputs, hasImageData);
        }
        if (plan.steps.size() != 1 || !isCastStep(plan.steps.front()))
            continue;
        const PlannedTensor& operand = plan.steps.front().inputs.front();
        const PlannedTensor& result = plan.steps.front().outputs.front();
        if (operand.request.dtype == result.request.dtype) {
            beforeDroppedCast.insert(result.value, operand.value);
            graphPlan.places[result.value].step = kNone;
            plan.view = NodePlan::View{operand.value, result.value};
            plan.refusal = u"the kernel before it already writes %1"_s.arg(result.request.dtype);
            plan.steps.clear();
        }
    }
}

} // namespace irscope::tbe

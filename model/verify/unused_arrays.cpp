#include "model/verify/unused_arrays.h"

#include "model/analysis/array_name.h"
#include "model/core/text.h"
#include "model/verify/distance.h"
#include "model/verify/inputs.h"
#include "model/verify/result_names.h"

#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

bool equalsHeldWeight(const NamedArray& given, const Tensor& held, Progress& progress)
try {
    const program::Array own = program::Array::of(held, progress);
    return !given.array.isNull()
           && distanceBetween(fromNumpyDType(given.array, own.dtype()), own, {.absolute = 0.0, .relative = 0.0})
                  .agrees();
} catch (const Failure&) {
    return false;
}

} // namespace

void noteUnusedArrays(const std::vector<const Runnable*>& models, const std::vector<UsedInput>& inputs,
                      const std::vector<NamedArray>& given, std::vector<Diagnostic>& notes, Progress& progress)
{
    if (given.empty())
        return;
    QSet<QString> known{QString()};
    QHash<QString, const Tensor*> held;
    for (const Runnable* model : models) {
        for (const Runnable::Input& input : model->inputs)
            known << input.name;
        for (std::size_t result = 0; result < model->program.entry().results.size(); ++result)
            known << outputName(result);
        for (const QString& name : resultNamesInFile(*model))
            known << name;
        for (const Runnable::Site& site : model->sites) {
            for (std::size_t field = 0; field < site.values.size(); ++field)
                known << arrayNameOfId(tensorName(model->graph().nodes[site.node], field, site.values.size()));
        }
        for (const Node& node : model->graph().nodes) {
            const bool isSource = node.kind == NodeKind::Input || node.kind == NodeKind::Constant;
            const Value* value = isSource && !node.name.isEmpty() ? model->graph().mainValue(node) : nullptr;
            if (value && value->tensor)
                held.insert(node.name, value->tensor.get());
        }
    }
    for (const UsedInput& input : inputs) {
        if (input.origin == UsedInput::Origin::Given)
            held.remove(input.name);
    }

    QStringList all;
    QStringList weights;
    QStringList strays;
    for (const NamedArray& each : given) {
        all << each.name;
        if (const Tensor* tensor = held.value(each.name); tensor && !equalsHeldWeight(each, *tensor, progress))
            weights << each.name;
        else if (!tensor && !known.contains(each.name))
            strays << each.name;
    }
    const auto warn = [&](const QString& message) { notes.push_back({Severity::Warning, {}, message}); };
    const auto comesFrom = [&](UsedInput::Origin origin) {
        return std::ranges::count(inputs, origin, &UsedInput::origin) > 0;
    };
    if (!weights.isEmpty())
        warn(u"what is given for %1 is not used: the model holds other values under that name, and runs with its own"_s
                 .arg(someOf(weights)));
    if (comesFrom(UsedInput::Origin::Seed) && !comesFrom(UsedInput::Origin::Given))
        warn(u"none of the given arrays (%1) is named after an input"_s.arg(someOf(all)));
    else if (!strays.isEmpty())
        warn(u"what is given for %1 is not used: no input has that name"_s.arg(someOf(strays)));
}

} // namespace irscope

#include "model/verify/inputs.h"

#include <algorithm>

namespace irscope {
namespace {

/// An integer input of so few elements may be a shape or a count, which no seed can guess.
constexpr std::int64_t kLongestShape = 8;

const Runnable::Input& onlyDataInput(const Runnable& model)
{
    QStringList names;
    const Runnable::Input* found = nullptr;
    for (const Runnable::Input& input : model.inputs) {
        if (!input.isWeight || model.inputs.size() == 1) {
            names << input.name;
            found = &input;
        }
    }
    if (!found)
        throw Failure(u"an array without a name was given, and the model takes no input but weights"_s);
    if (names.size() > 1)
        throw Failure(u"an array without a name could be any of %1; give it as NAME=FILE"_s.arg(someOf(names)));
    return *found;
}

} // namespace

program::Array fromNumpyDType(const program::Array& array, DType dtype)
{
    const bool isIeee = dtype == DType::Float16 || dtype == DType::Float32 || dtype == DType::Float64;
    const bool isInNumpy = dtype.isFloat() ? isIeee : dtype.bits() >= 8 && dtype != DType::Int48;
    if (!dtype.isKnown() || isInNumpy)
        return array;
    if (dtype.isFloat() == array.dtype().isFloat())
        return array.cast(dtype);
    if (!array.dtype().isUnsigned() || array.dtype().bits() != dtype.bits())
        return array;
    Tensor bits = array.toTensor();
    bits.dtype = dtype.name();
    Progress unwatched;
    return program::Array::of(bits, unwatched);
}

InputArrays givenInputs(const Runnable& model, const std::vector<NamedArray>& arrays)
{
    QHash<QString, const NamedArray*> named;
    for (const NamedArray& each : arrays)
        named.insert(each.name.isEmpty() ? onlyDataInput(model).name : each.name, &each);
    InputArrays given;
    QStringList faults;
    for (const Runnable::Input& input : model.inputs) {
        const NamedArray* found = named.value(input.name);
        if (!found)
            continue;
        const program::Array array =
            found->array.isNull() ? found->array : fromNumpyDType(found->array, input.type.dtype);
        if (array.isNull()) {
            faults << u"the input %1: %2"_s.arg(printable(input.name), found->refusal);
        } else if (!mayEqual(array.type(), input.type)) {
            faults << u"the input %1 is %2, and the model takes %3"_s.arg(printable(input.name), array.type().text(),
                                                                          input.type.text());
        }
        given.insert(input.name, array);
    }
    if (!faults.isEmpty())
        throw Failure(faults.join(u"; "_s));
    return given;
}

QHash<QString, program::Ints> shapesOf(const InputArrays& arrays)
{
    QHash<QString, program::Ints> shapes;
    for (auto each = arrays.cbegin(); each != arrays.cend(); ++each)
        shapes.insert(each.key(), each->shape());
    return shapes;
}

program::Arrays argumentsFor(const Runnable& model, const InputArrays& fixed, std::uint64_t seed, Progress& progress)
{
    progress.beginStage(u"Filling the inputs"_s);
    program::Arrays arguments;
    arguments.reserve(model.inputs.size());
    for (const Runnable::Input& input : model.inputs) {
        progress.report(arguments.size(), model.inputs.size());
        arguments.push_back(fixed.contains(input.name) ? fixed[input.name]
                                                       : seededArray(seed, input.name, input.type, input.role));
    }
    return arguments;
}

program::Arrays probeArgumentsFor(const Runnable& model, program::Arrays arguments, std::uint64_t seed)
{
    const auto mayBeShape = [&](std::size_t position) {
        const DType dtype = arguments[position].dtype();
        return dtype.isInteger() && dtype.bits() > 16 && arguments[position].size() <= kLongestShape
               && model.inputs[position].role.kind != Role::Position;
    };
    std::vector<std::size_t> varied;
    for (std::size_t position = 0; position < arguments.size(); ++position) {
        if (!model.inputs[position].isWeight && !mayBeShape(position))
            varied.push_back(position);
    }
    const bool variesAll = varied.empty();
    for (std::size_t position = 0; variesAll && position < arguments.size(); ++position)
        varied.push_back(position);
    for (const std::size_t position : varied) {
        const Runnable::Input& input = model.inputs[position];
        Role role = input.role;
        if (role.kind == Role::Any || role.kind == Role::Data)
            role.low /= 2; // a pool over a whole image makes all noise of one distribution alike
        arguments[position] = seededArray(~seed, input.name, arguments[position].type(), role);
    }
    return arguments;
}

std::vector<UsedInput> usedInputs(const Runnable& model, const InputArrays& given, const InputArrays& borrowed)
{
    using enum UsedInput::Origin;
    std::vector<UsedInput> used;
    used.reserve(model.inputs.size());
    for (const Runnable::Input& input : model.inputs)
        used.push_back({input.name, input.type,
                        borrowed.contains(input.name) ? OtherModel : (given.contains(input.name) ? Given : Seed)});
    return used;
}

void noteSeeded(const std::vector<UsedInput>& inputs, const RunOptions& options, std::vector<Diagnostic>& notes)
{
    QStringList seeded;
    for (const UsedInput& input : inputs) {
        if (input.origin == UsedInput::Origin::Seed)
            seeded << input.name;
    }
    if (seeded.isEmpty())
        return;
    notes.push_back(
        {Severity::Note, {}, u"filled from seed %1: %2"_s.arg(QString::number(options.seed), someOf(seeded, 12))});
}

} // namespace irscope

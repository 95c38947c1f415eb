#pragma once

#include "model/verify/runnable.h"

namespace irscope {

/// By the input's name.
using InputArrays = QHash<QString, program::Array>;

/// The arrays that are meant for the model's inputs. Throws Failure for each whose type does not fit.
InputArrays givenInputs(const Runnable& model, const std::vector<NamedArray>& arrays);
QHash<QString, program::Ints> shapesOf(const InputArrays& arrays);

/// The fixed arrays, and seeded ones for the inputs that have none.
program::Arrays argumentsFor(const Runnable& model, const InputArrays& fixed, std::uint64_t seed, Progress& progress);
/// The same weights with other data, to see whether a value depends on that.
program::Arrays probeArgumentsFor(const Runnable& model, program::Arrays arguments, std::uint64_t seed);

std::vector<UsedInput> usedInputs(const Runnable& model, const InputArrays& given, const InputArrays& borrowed = {});
/// Says which inputs were seeded, if any was.
void noteSeeded(const std::vector<UsedInput>& inputs, const RunOptions& options, std::vector<Diagnostic>& notes);

/// The array as that dtype, if NumPy has none such and this is how it would hold one. Otherwise the array itself.
program::Array fromNumpyDType(const program::Array& array, DType dtype);

} // namespace irscope

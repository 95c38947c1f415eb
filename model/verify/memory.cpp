#include "model/verify/memory.h"

#include "model/program/interpreter.h"
#include "model/program/ops/linear.h"

#include <algorithm>

namespace irscope {
namespace {

double elementsIn(std::span<const program::Dim> extents)
{
    double count = 1;
    for (const program::Dim& extent : extents)
        count *= static_cast<double>(extent.number().value_or(0));
    return count;
}

/// A convolution unfolds one image by a table of positions. Other kernels, and whoever compares or writes a value, take
/// about two copies.
double scratchBytes(const program::Program& program, const program::Operation& operation)
{
    if (operation.results.empty())
        return 0;
    const program::Type& result = program.values[operation.results[0]].type;
    const bool isTransposed = operation.op->as<program::ConvTranspose>() != nullptr;
    if (!isTransposed && !operation.op->as<program::Conv>())
        return 2 * bytesOf(result);
    const program::Shape& positions = isTransposed ? program.values[operation.operands[0]].type.shape : result.shape;
    const program::Shape& kernel = program.values[operation.operands[1]].type.shape;
    const double patchBytes =
        elementsIn(std::span(kernel).subspan(1)) * static_cast<double>(program::Array::elementBytes(result.dtype));
    const double tableBytes = elementsIn(std::span(kernel).subspan(2)) * sizeof(std::int64_t);
    return 2 * bytesOf(result) + (patchBytes + tableBytes) * elementsIn(std::span(positions).subspan(2));
}

} // namespace

double bytesOf(const program::Type& type)
{
    return elementsIn(type.shape) * static_cast<double>(program::Array::elementBytes(type.dtype));
}

double workingBytes(const program::Program& program)
{
    double scratch = 0;
    for (const Index operation : program.operationsIn(program.entry()))
        scratch = std::max(scratch, scratchBytes(program, program.operations[operation]));
    return program::peakBytes(program) + scratch;
}

} // namespace irscope

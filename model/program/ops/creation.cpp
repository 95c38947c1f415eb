#include "model/program/ops/creation.h"

#include <numeric>

namespace irscope::program {

Type Constant::resultTypes(const OperandTypes& /*in*/) const
{
    return {DType::parse(tensor->dtype), shapeOf(tensor->shape)};
}

Array Constant::evaluate(Evaluation& /*run*/) const
{
    Progress unwatched;
    return Array::of(*tensor, unwatched);
}

Type Literal::resultTypes(const OperandTypes& /*in*/) const
{
    return array.type();
}

Array Literal::evaluate(Evaluation& /*run*/) const
{
    return array;
}

Type Iota::resultTypes(const OperandTypes& in) const
{
    return {DType::Int64, {in.resolve(length)}};
}

Array Iota::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    std::iota(result.mutableData<std::int64_t>(), result.mutableData<std::int64_t>() + result.size(), std::int64_t{0});
    return result;
}

Type Sizes::resultTypes(const OperandTypes& /*in*/) const
{
    return {DType::Int64, {std::ssize(extents)}};
}

Array Sizes::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        result.mutableData<std::int64_t>()[axis] = run.sizeOf(extents[axis]);
    return result;
}

Types ReadSizes::resultTypes(const OperandTypes& in) const
{
    require(in[0].dtype.isInteger() && mayEqual(productOf(in[0].shape), std::ssize(symbols)),
            "%1 is not a list of %2 integers", in[0], symbols.size());
    return {};
}

Arrays ReadSizes::evaluate(Evaluation& run) const
{
    for (std::size_t position = 0; position < symbols.size(); ++position) {
        const std::int64_t size = run.in[0].data<std::int64_t>()[position];
        require(size >= 0 || !symbols[position].isNeverNegative(), "%1 is no size", size);
        run.symbols.insert(symbols[position].symbolName(), size);
    }
    return {};
}

} // namespace irscope::program

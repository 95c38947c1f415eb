#include "model/program/ops/indexing.h"

#include "model/program/memory_limit.h"
#include "model/program/ops/strided.h"

#include <algorithm>

namespace irscope::program {
namespace {

using Positions = Scratch<std::int64_t>;

void requireIndices(const Type& indices)
{
    require(indices.dtype.isInteger(), "the indices must be integers, not %1", indices.dtype);
}

std::int64_t checkedIndex(std::int64_t index, std::int64_t length)
{
    if (index < -length || index >= length)
        throw Failure(u"index %1 is outside an axis of length %2"_s.arg(index).arg(length));
    return index < 0 ? index + length : index;
}

/// For each index, the position in x of the element that it names.
Positions elementPositions(const Array& x, const Array& indices, std::int64_t axis)
{
    Ints strides = stridesOf(x.shape());
    axis = checkedAxis(axis, std::ssize(strides));
    const std::int64_t stride = std::exchange(strides[axis], 0);
    Positions positions(indices.size());
    forEachStretch(indices.shape(), {strides}, [&](const Stretch& stretch) {
        for (std::int64_t element = 0; element < stretch.count; ++element) {
            const std::int64_t index = indices.data<std::int64_t>()[stretch.first + element];
            positions[stretch.first + element] = stretch.at(0, element) + checkedIndex(index, x.shape()[axis]) * stride;
        }
    });
    return positions;
}

/// For each of `count` elements of the blocks that the coordinates name, its position in x.
Positions blockPositions(const Array& x, const Array& indices, std::int64_t batchRank, std::int64_t count)
{
    Positions positions(count);
    if (count == 0)
        return positions;
    const std::int64_t depth = indices.shape().back();
    const Ints strides = stridesOf(x.shape());
    const std::int64_t blockSize = strides[batchRank + depth - 1];
    const std::int64_t blocksPerBatch = Lanes(indices.shape(), batchRank).inner * indices.shape()[batchRank] / depth;
    for (std::int64_t block = 0; block < count / blockSize; ++block) {
        std::int64_t start = batchRank > 0 ? block / blocksPerBatch * strides[batchRank - 1] : 0;
        for (std::int64_t axis = batchRank; axis < batchRank + depth; ++axis)
            start += checkedIndex(indices.data<std::int64_t>()[block * depth + axis - batchRank], x.shape()[axis])
                     * strides[axis];
        for (std::int64_t element = 0; element < blockSize; ++element)
            positions[block * blockSize + element] = start + element;
    }
    return positions;
}

Array gathered(const Array& x, const Positions& positions, Ints shape)
{
    return gatherAlong(x.reshaped({x.size()}), 0, positions).reshaped(std::move(shape));
}

Array scattered(const Evaluation& run, const Positions& positions, Combiner combiner)
{
    Array result = run.newResult();
    withElementType(result.dtype(), [&]<typename T>(T) {
        T* out = result.mutableData<T>();
        std::copy_n(run.in[0].data<T>(), result.size(), out);
        const T* update = run.in[2].data<T>();
        for (const std::int64_t position : positions)
            out[position] = combined(combiner, out[position], *update++, result.dtype());
    });
    result.narrow();
    return result;
}

Type scatterType(const OperandTypes& in, const Type& gatheredType)
{
    require(mayEqual(in[2], gatheredType), "the updates are %1, and the indices name %2", in[2], gatheredType);
    return in[0];
}

} // namespace

Type Take::resultTypes(const OperandTypes& in) const
{
    requireIndices(in[1]);
    const std::int64_t taken = checkedAxis(axis, in[0].rank());
    return {in[0].dtype, partOf(in[0].shape, 0, taken) + in[1].shape + partOf(in[0].shape, taken + 1)};
}

Array Take::evaluate(Evaluation& run) const
{
    const Array& x = run.in[0];
    const std::int64_t taken = checkedAxis(axis, std::ssize(x.shape()));
    Positions positions(run.in[1].size());
    for (std::size_t element = 0; element < positions.size(); ++element)
        positions[element] = checkedIndex(run.in[1].data<std::int64_t>()[element], x.shape()[taken]);
    return gatherAlong(x, taken, positions).reshaped(run.resultShape());
}

Type GatherElements::resultTypes(const OperandTypes& in) const
{
    requireIndices(in[1]);
    require(in[0].rank() == in[1].rank(), "the data %1 and the indices %2 differ in rank", in[0], in[1]);
    const std::int64_t indexed = checkedAxis(axis, in[0].rank());
    for (std::int64_t other = 0; other < in[0].rank(); ++other)
        require(other == indexed || mayReach(in[0].shape[other] - in[1].shape[other], 0),
                "the indices %1 are longer than the data %2 on axis %3", in[1], in[0], other);
    return {in[0].dtype, in[1].shape};
}

Array GatherElements::evaluate(Evaluation& run) const
{
    return gathered(run.in[0], elementPositions(run.in[0], run.in[1], axis), run.resultShape());
}

Type GatherNd::resultTypes(const OperandTypes& in) const
{
    requireIndices(in[1]);
    require(batchRank >= 0 && batchRank < in[1].rank(), "the indices %1 have no axis of coordinates", in[1]);
    const std::optional<std::int64_t> depth = in[1].shape.back().number();
    if (!depth)
        throw Unsupported(u"the number of coordinates is not known"_s);
    require(*depth > 0 && *depth <= in[0].rank() - batchRank, "%1 coordinates do not fit %2", *depth, in[0]);
    require(mayEqual(partOf(in[0].shape, 0, batchRank), partOf(in[1].shape, 0, batchRank)),
            "the data %1 and the indices %2 differ in their batch", in[0], in[1]);
    return {in[0].dtype, partOf(in[1].shape, 0, in[1].rank() - 1) + partOf(in[0].shape, batchRank + *depth)};
}

Array GatherNd::evaluate(Evaluation& run) const
{
    const std::int64_t count = run.newResult().size();
    return gathered(run.in[0], blockPositions(run.in[0], run.in[1], batchRank, count), run.resultShape());
}

Type ScatterElements::resultTypes(const OperandTypes& in) const
{
    return scatterType(in, GatherElements{axis}.resultTypes(in));
}

Array ScatterElements::evaluate(Evaluation& run) const
{
    return scattered(run, elementPositions(run.in[0], run.in[1], axis), combiner);
}

Type ScatterNd::resultTypes(const OperandTypes& in) const
{
    return scatterType(in, GatherNd().resultTypes(in));
}

Array ScatterNd::evaluate(Evaluation& run) const
{
    return scattered(run, blockPositions(run.in[0], run.in[1], 0, run.in[2].size()), combiner);
}

Type NonZero::resultTypes(const OperandTypes& in) const
{
    return {DType::Int64, {Dim::unknown(), in[0].rank()}};
}

Array NonZero::evaluate(Evaluation& run) const
{
    const Array& x = run.in[0];
    Positions coordinates;
    Ints position(x.shape().size());
    std::int64_t count = 0;
    for (std::int64_t element = 0; element < x.size(); ++element, advance(position, x.shape())) {
        if (x.realAt(element) != 0) {
            coordinates.insert(coordinates.end(), position.begin(), position.end());
            ++count;
        }
    }
    return Array::ofIntegers(DType::Int64, {count, std::ssize(position)}, coordinates);
}

} // namespace irscope::program

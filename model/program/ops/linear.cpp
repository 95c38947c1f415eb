#include "model/program/ops/linear.h"

#include "model/program/ops/arithmetic.h"
#include "model/program/ops/gemm.h"
#include "model/program/ops/strided.h"

#include <algorithm>

namespace irscope::program {
namespace {

/// A large image's patches are made a block at a time.
constexpr std::int64_t kMostPatchElements = 1 << 21;

Ints spatialPart(const Ints& shape)
{
    return {shape.begin() + 2, shape.end()};
}

std::int64_t spatialSize(const Array& array)
{
    return Lanes(array.shape(), 1).inner;
}

/// A convolution as a matrix product: one row for each element of the kernel, and one column for each position of
/// the window. An entry is where that element lies in a channel of the image, or -1 in the padding.
Array patchPositions(const Window& window, const Ints& image, const Ints& kernel, const Ints& positions)
{
    Ints shape = kernel;
    shape.insert(shape.end(), positions.begin(), positions.end());
    Array table(DType::Int64, shape);
    if (table.size() == 0)
        return table;
    const std::size_t rank = window.size();
    auto* out = table.mutableData<std::int64_t>();
    Ints at(2 * rank);
    do {
        std::int64_t source = 0;
        for (std::size_t axis = 0; axis < rank && source >= 0; ++axis) {
            const std::int64_t position = window[axis].inputPosition(at[rank + axis], at[axis]);
            source = position >= 0 && position < image[axis] ? source * image[axis] + position : -1;
        }
        *out++ = source;
    } while (advance(at, shape));
    return table;
}

void requireConvolution(const OperandTypes& in, const Window& window, std::int64_t groups)
{
    requireWindow(window, in[0]);
    require(in[1].rank() == in[0].rank(), "the kernel is %1, and must have rank %2", in[1], in[0].rank());
    require(groups > 0 && in[1].shape[0].number().value_or(0) % groups == 0,
            "the kernel's %1 channels do not divide into %2 groups", in[1].shape[0], groups);
}

} // namespace

Type MatMul::resultTypes(const OperandTypes& in) const
{
    const Shape& left = in[0].shape;
    const Shape& right = in[1].shape;
    require(left.size() >= 2 && right.size() >= 2, "%1 and %2 are not both matrices", in[0], in[1]);
    const Dim& depth = right[right.size() - (isRightTransposed ? 1 : 2)];
    require(mayEqual(left.back(), depth), "the product sums over %1 elements of the first operand and %2 of the second",
            left.back(), depth);
    return {in.commonDType(), broadcastShape(partOf(left, 0, left.size() - 2), partOf(right, 0, right.size() - 2))
                                  + Shape{left[left.size() - 2], right[right.size() - (isRightTransposed ? 2 : 1)]}};
}

Dim MatMul::macs(const OperandTypes& in, const Type& result) const
{
    return productOf(result.shape) * moreSpecific(in[0].shape.back(), in[1].shape.end()[isRightTransposed ? -1 : -2]);
}

Array MatMul::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    const auto batchOf = [](const Array& array) { return Ints(array.shape().begin(), array.shape().end() - 2); };
    Gemm gemm{result.shape().end()[-2], result.shape().back(), run.in[0].shape().back(), isRightTransposed};
    if (result.size() == 0)
        return result;
    Ints batch = batchOf(result);
    std::vector<Ints> strides{broadcastStrides(batchOf(run.in[0]), batch), broadcastStrides(batchOf(run.in[1]), batch)};
    if (run.in[1].size() == gemm.depth * gemm.columns) { // one weight for the whole batch
        gemm.rows = result.size() / gemm.columns;
        batch.clear();
    }
    withElementType(result.dtype(), [&]<typename T>(T) {
        forEachStretch(batch, strides, [&](const Stretch& stretch) {
            for (std::int64_t matrix = 0; matrix < stretch.count; ++matrix) {
                gemm.multiply(run.in[0].data<T>() + stretch.at(0, matrix) * gemm.rows * gemm.depth,
                              run.in[1].data<T>() + stretch.at(1, matrix) * gemm.depth * gemm.columns,
                              result.mutableData<T>() + (stretch.first + matrix) * gemm.rows * gemm.columns,
                              run.progress);
            }
        });
    });
    result.narrow();
    return result;
}

Type Conv::resultTypes(const OperandTypes& in) const
{
    requireConvolution(in, window, groups);
    const Shape& data = in[0].shape;
    const Shape& kernel = in[1].shape;
    require(mayEqual(data[1], kernel[1] * groups), "the data has %1 channels, and the kernel takes %2", data[1],
            kernel[1] * groups);
    Type result{in.commonDType(), {data[0], kernel[0]}};
    for (std::size_t axis = 0; axis < window.size(); ++axis)
        result.shape.push_back(window[axis].outputExtent(data[axis + 2], kernel[axis + 2]));
    return result;
}

Dim Conv::macs(const OperandTypes& in, const Type& result) const
{
    return productOf(result.shape) * productOf(std::span(in[1].shape).subspan(1));
}

Array Conv::evaluate(Evaluation& run) const
{
    const Array& data = run.in[0];
    const Array& kernel = run.in[1];
    Array result = run.newResult();
    if (result.size() == 0)
        return result;
    const std::int64_t channels = kernel.shape()[1];
    const std::int64_t imageSize = spatialSize(data);
    const std::int64_t positions = spatialSize(result);
    Gemm gemm{kernel.shape()[0] / groups, positions, channels * spatialSize(kernel)};
    // Such a kernel's patches are the image itself.
    const bool isPointwise = spatialSize(kernel) == 1 && std::ranges::all_of(window, [](const WindowAxis& axis) {
                                 return axis.stride == 1 && axis.before == 0 && axis.after == 0;
                             });
    const Array table = isPointwise ? Array()
                                    : patchPositions(window, spatialPart(data.shape()), spatialPart(kernel.shape()),
                                                     spatialPart(result.shape()));
    const std::int64_t block =
        isPointwise ? positions : std::clamp<std::int64_t>(kMostPatchElements / (gemm.depth + 1), 1, positions);
    Array patches(data.dtype(), {isPointwise ? 0 : gemm.depth, block});
    withElementType(data.dtype(), [&]<typename T>(T) {
        for (std::int64_t part = 0; part < data.shape()[0] * groups; ++part) {
            const T* images = data.data<T>() + part * channels * imageSize;
            for (std::int64_t first = 0; first < positions; first += block) {
                gemm.columns = std::min(block, positions - first);
                for (std::int64_t row = 0; row < patches.shape()[0]; ++row) {
                    const T* image = images + row / (gemm.depth / channels) * imageSize;
                    const auto* sources =
                        table.data<std::int64_t>() + row % (gemm.depth / channels) * positions + first;
                    std::transform(sources, sources + gemm.columns, patches.mutableData<T>() + row * gemm.columns,
                                   [image](std::int64_t source) { return source < 0 ? 0 : image[source]; });
                }
                gemm.multiply(kernel.data<T>() + part % groups * gemm.rows * gemm.depth,
                              isPointwise ? images : patches.data<T>(),
                              result.mutableData<T>() + part * gemm.rows * positions + first, run.progress);
            }
        }
    });
    result.narrow();
    return result;
}

Type ConvTranspose::resultTypes(const OperandTypes& in) const
{
    requireConvolution(in, window, groups);
    const Shape& data = in[0].shape;
    const Shape& kernel = in[1].shape;
    require(mayEqual(data[1], kernel[0]), "the data has %1 channels, and the kernel takes %2", data[1], kernel[0]);
    Type result{in.commonDType(), {data[0], kernel[1] * groups}};
    for (std::size_t axis = 0; axis < window.size(); ++axis)
        result.shape.push_back(window[axis].transposedExtent(data[axis + 2], kernel[axis + 2]));
    return result;
}

Dim ConvTranspose::macs(const OperandTypes& in, const Type& /*result*/) const
{
    return productOf(in[0].shape) * productOf(std::span(in[1].shape).subspan(1));
}

Array ConvTranspose::evaluate(Evaluation& run) const
{
    const Array& data = run.in[0];
    const Array& kernel = run.in[1];
    Array result = run.newResult();
    if (result.size() == 0)
        return result;
    const std::int64_t outputs = kernel.shape()[1];
    const std::int64_t imageSize = spatialSize(result);
    const Gemm gemm{outputs * spatialSize(kernel), spatialSize(data), kernel.shape()[0] / groups};
    const Array factors = stridedCopy(kernel, {groups, gemm.rows, gemm.depth}, {gemm.rows * gemm.depth, 1, gemm.rows});
    const Array table =
        patchPositions(window, spatialPart(result.shape()), spatialPart(kernel.shape()), spatialPart(data.shape()));
    const std::span targets(table.data<std::int64_t>(), table.size());
    Array patches(data.dtype(), {gemm.rows, gemm.columns});
    withElementType(data.dtype(), [&]<typename T>(T) {
        std::fill_n(result.mutableData<T>(), result.size(), 0);
        for (std::int64_t part = 0; part < data.shape()[0] * groups; ++part) {
            gemm.multiply(factors.data<T>() + part % groups * gemm.rows * gemm.depth,
                          data.data<T>() + part * gemm.depth * gemm.columns, patches.mutableData<T>(), run.progress);
            const T* share = patches.data<T>();
            for (std::int64_t channel = 0; channel < outputs; ++channel) {
                T* image = result.mutableData<T>() + (part * outputs + channel) * imageSize;
                for (const std::int64_t target : targets) {
                    if (target >= 0)
                        image[target] = plus(image[target], *share);
                    ++share;
                }
            }
        }
    });
    result.narrow();
    return result;
}

} // namespace irscope::program

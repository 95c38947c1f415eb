#include "model/formats/onnx/export/rules.h"

namespace irscope::onnx_export {
namespace {

/// How far a quantized operand is followed back through reshapes and transpositions.
constexpr int kMostMovesFollowed = 4;

/// Integers as 8-bit data less a zero point, which may have no value.
struct Bytes {
    Expr data;
    Expr zeroPoint;
};

/// Finds the tensor that the source has widened.
std::optional<Bytes> narrowOriginOf(const Site& site, Expr x, int moves = 0)
{
    if (x.dtype() == DType::Int8 || x.dtype() == DType::UInt8)
        return Bytes{x, {}};
    if (x.dtype().isUnsigned() || x.dtype().bits() <= 8 || moves > kMostMovesFollowed)
        return std::nullopt;
    const auto* arithmetic = producerAs<Binary>(x);
    const bool isCentred = arithmetic && arithmetic->kind == Binary::Subtract;
    if (!isCentred && !producerAs<Cast>(x) && !producerAs<Transpose>(x) && !producerAs<Reshape>(x))
        return std::nullopt;
    const Site producer = site.producerOf(x);
    std::optional<Bytes> bytes =
        producer[0].dtype().isInteger() ? narrowOriginOf(site, producer[0], moves + 1) : std::nullopt;
    if (!bytes || producerAs<Cast>(x))
        return bytes;
    if (!isCentred)
        return Bytes{site.builder().addOperation(producer.operation().op, {bytes->data}).front(), bytes->zeroPoint};
    const Expr zeroPoint = producer[1];
    if (isPresent(bytes->zeroPoint) || productOf(zeroPoint.shape()) != 1 || zeroPoint.rank() > producer[0].rank()
        || !site.boundsOf(zeroPoint).fits(bytes->data.dtype()))
        return std::nullopt;
    if (site.numberIn(zeroPoint) != 0)
        bytes->zeroPoint = cast(reshape(zeroPoint, {}), bytes->data.dtype());
    return bytes;
}

std::optional<Bytes> asBytes(const Site& site, Expr x)
{
    if (std::optional<Bytes> origin = narrowOriginOf(site, x))
        return origin;
    const Bounds bounds = site.boundsOf(x);
    const double low = std::min(bounds.low, 0.0);
    if (bounds.fits(DType::Int8))
        return Bytes{cast(x, DType::Int8), {}};
    if (low < -255 || bounds.high - low > 255)
        return std::nullopt;
    return Bytes{cast(x - low, DType::UInt8), scalar(site.builder(), DType::UInt8, -low)};
}

/// The inputs of ConvInteger or MatMulInteger. Empty if the operands or the sums are too wide.
Exprs integerInputs(const Site& site)
{
    if (!site.dtype().isInteger() || (site.dtype().bits() > 32 && !site.resultBounds().fits(DType::Int32)))
        return {};
    std::optional<Bytes> left = asBytes(site, site[0]);
    const std::optional<Bytes> right = asBytes(site, site[1]);
    if (!left || !right)
        return {};
    // On many processors, the runtime's products of signed and unsigned bytes saturate.
    if (const DType dtype = right->data.dtype(); left->data.dtype() != dtype) {
        const Expr zeroPoint = isPresent(left->zeroPoint) ? left->zeroPoint : like(left->data, 0);
        left = Bytes{cast(left->data, dtype) + 128, cast(zeroPoint, dtype) + 128};
    }
    return {left->data, right->data, left->zeroPoint, right->zeroPoint};
}

Expr lowerMatMul(const Site& site, const MatMul& op)
{
    const auto plain = [&](Expr right) { return op.isRightTransposed ? swapLastAxes(right) : right; };
    if (Exprs inputs = integerInputs(site); !inputs.empty()) {
        inputs[1] = plain(inputs[1]);
        return cast(addNode("MatMulInteger", inputs, {DType::Int32, site.type().shape}), site.dtype());
    }
    // The runtime merges a MatMul and its neighbours into an operator that it lacks for float64.
    const bool avoidsMatMul = site.dtype() == DType::Float64;
    if (site.dtype().isFloat() && site.type().rank() == 2
        && (op.isRightTransposed || producerAs<Transpose>(site[1]) || avoidsMatMul))
        return gemmWithBias(site, op, {});
    if (avoidsMatMul) {
        const Shape batch = partOf(site.type().shape, 0, site.type().rank() - 2);
        const auto whole = [&](Expr x) { return broadcast(x, batch + partOf(x.shape(), x.rank() - 2)); };
        return addNode("Einsum", {whole(site[0]), whole(site[1])}, site.type(),
                       {{"equation", op.isRightTransposed ? "...ik,...jk->...ij" : "...ik,...kj->...ij"}});
    }
    return addKernel("MatMul", {site[0], plain(site[1])}, site.type());
}

NodeAttributes convolutionAttributes(const Window& window, std::int64_t groups, Expr kernel)
{
    NodeAttributes attributes = attributesOf(window);
    if (const std::optional<Ints> size = sizesOf(partOf(kernel.shape(), 2)))
        attributes.push_back({"kernel_shape", *size});
    if (groups != 1)
        attributes.push_back(intAttribute("group", groups));
    return attributes;
}

/// Takes the negative padding out of the window, and gives it as that of a Pad.
Pad takeCropping(Window& window)
{
    Pad cropping{Shape(2), Shape(2)};
    for (WindowAxis& axis : window) {
        cropping.before.emplace_back(std::min<std::int64_t>(axis.before, 0));
        cropping.after.emplace_back(std::min<std::int64_t>(axis.after, 0));
        axis.before = std::max<std::int64_t>(axis.before, 0);
        axis.after = std::max<std::int64_t>(axis.after, 0);
    }
    return cropping;
}

bool crops(const Window& window)
{
    return std::ranges::any_of(window, [](const WindowAxis& axis) { return axis.before < 0 || axis.after < 0; });
}

/// As a product of the kernel with the image's patches, for the dtypes that the runtime does not convolve.
Expr convolvedByPatches(const Site& site, const Conv& op)
{
    const Shape& shape = site.type().shape;
    const Expr kernel = site[1];
    const auto rank = std::ssize(op.window);
    Expr x = site[0];
    Ints order = axesBetween(0, 2 + 2 * rank);
    for (std::int64_t axis = rank; axis-- > 0;) {
        const WindowAxis& steps = op.window[axis];
        x = windowsAlong(padAxis(x, axis + 2, steps.before, steps.after), axis + 2, shape[axis + 2], steps.stride,
                         kernel.extent(axis + 2), steps.dilation);
        order[2 + axis] = 3 + 2 * axis;
        order[2 + rank + axis] = 2 + 2 * axis;
    }
    const Dim depth = productOf(partOf(kernel.shape(), 1));
    const Expr patches = reshape(transpose(x, order), {shape[0], op.groups, depth, productOf(partOf(shape, 2))});
    return reshape(matmul(reshape(kernel, {op.groups, floorDiv(shape[1], op.groups), depth}), patches), shape);
}

Expr lowerConv(const Site& site, const Conv& op)
{
    if (site.dtype().isFloat() && site.dtype() != DType::Float64)
        return convWithBias(site, op, {});
    if (const Exprs inputs = crops(op.window) ? Exprs() : integerInputs(site); !inputs.empty()) {
        return cast(addNode("ConvInteger", inputs, {DType::Int32, site.type().shape},
                            convolutionAttributes(op.window, op.groups, site[1])),
                    site.dtype());
    }
    return carrierOf(site.dtype()) == site.dtype() ? convolvedByPatches(site, op) : site.computedIn(DType::Int64);
}

/// A transposed convolution is a plain one of the data with zeros between its elements, and the kernel turned around.
Expr lowerConvTranspose(const Site& site, const ConvTranspose& op)
{
    if (site.dtype().isFloat() && site.dtype() != DType::Float64)
        return convTransposeWithBias(site, op, {});
    Expr x = site[0];
    const Shape& stored = site[1].shape();
    const Dim inputs = floorDiv(stored[0], op.groups);
    Expr kernel = reshape(moveAxis(reshape(site[1], Shape{op.groups, inputs} + partOf(stored, 1)), 1, 2),
                          Shape{stored[1] * op.groups, inputs} + partOf(stored, 2));
    Conv conv{{}, op.groups};
    for (std::int64_t axis = 2; axis < x.rank(); ++axis) {
        const WindowAxis& steps = op.window[axis - 2];
        const Dim reach = steps.span(stored[axis]) - 1;
        Shape spread = x.shape();
        spread[axis] = spread[axis] * steps.stride;
        x = reshape(padAxis(insertAxes(x, axis + 1), axis + 1, 0, steps.stride - 1), spread);
        x = padAxis(x, axis, reach - steps.before, reach - steps.after - (steps.stride - 1));
        kernel = reverse(kernel, axis);
        conv.window.push_back({1, steps.dilation});
    }
    return site.builder().add(std::move(conv), {x, kernel});
}

} // namespace

NodeAttributes attributesOf(const Window& window)
{
    Ints strides;
    Ints dilations;
    Ints pads(2 * window.size());
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        strides.push_back(window[axis].stride);
        dilations.push_back(window[axis].dilation);
        pads[axis] = window[axis].before;
        pads[window.size() + axis] = window[axis].after;
    }
    NodeAttributes attributes{{"strides", strides}, {"pads", pads}};
    if (dilations != Ints(window.size(), 1))
        attributes.push_back({"dilations", dilations});
    return attributes;
}

Expr gemmWithBias(const Site& site, const MatMul& product, Expr bias)
{
    const auto* transpose = producerAs<Transpose>(site[1]);
    const bool skipsTranspose = transpose && transpose->permutation == Ints{1, 0} && !product.isRightTransposed;
    return addKernel("Gemm", {site[0], skipsTranspose ? site.producerOf(site[1])[0] : site[1], bias}, site.type(),
                     {intAttribute("transB", product.isRightTransposed || skipsTranspose)});
}

Expr convWithBias(const Site& site, const Conv& conv, Expr bias)
{
    Window window = conv.window;
    const Expr x = crops(window) ? site.builder().add(takeCropping(window), {site[0], like(site[0], 0)}) : site[0];
    return addKernel("Conv", {x, site[1], bias}, site.type(), convolutionAttributes(window, conv.groups, site[1]));
}

Expr convTransposeWithBias(const Site& site, const ConvTranspose& conv, Expr bias)
{
    // A negative padding extends the result with zeros. ONNX has that for less than a stride, at the end.
    Window window = conv.window;
    const Pad missing = takeCropping(window);
    Pad extension{Shape(missing.before.size()), Shape(missing.after.size())};
    Ints outputPadding(window.size());
    Type type = site.type();
    for (std::size_t axis = 2; axis < type.shape.size(); ++axis) {
        const std::int64_t after = -missing.after[axis].number().value_or(0);
        outputPadding[axis - 2] = after < window[axis - 2].stride ? after : 0;
        extension.before[axis] = missing.before[axis] * -1;
        extension.after[axis] = after - outputPadding[axis - 2];
        type.shape[axis] = type.shape[axis] - extension.before[axis] - extension.after[axis];
    }
    const bool isExtended = type != site.type();
    if (isExtended && isPresent(bias))
        return {};
    if (!std::ranges::all_of(type.shape, [](const Dim& extent) { return mayReach(extent, 1); }))
        throw Unsupported(u"its padding crops all that it computes"_s);
    NodeAttributes attributes = convolutionAttributes(window, conv.groups, site[1]);
    if (outputPadding != Ints(window.size()))
        attributes.push_back({"output_padding", outputPadding});
    const Expr result = addKernel("ConvTranspose", {site[0], site[1], bias}, type, std::move(attributes));
    return isExtended ? site.builder().add(std::move(extension), {result, like(result, 0)}) : result;
}

void addLinearRules(Rules& rules)
{
    rules.add(lowerMatMul);
    rules.add(lowerConv);
    rules.add(lowerConvTranspose);
}

} // namespace irscope::onnx_export

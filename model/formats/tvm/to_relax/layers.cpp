#include "model/formats/tvm/to_relax/translation.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/sampling.h"

#include <algorithm>

namespace irscope::to_relax {
namespace {

using NamesByRank = std::array<std::string_view, 3>;

/// A layer's data or kernel in the layout that the source has it in.
struct Stored {
    Index value = kNone;
    Ints axes; ///< where it has the axes of the core operator

    std::size_t spatialRank() const { return axes.size() - 2; }
    Ints spatialAxes() const { return {axes.begin() + 2, axes.end()}; }
    std::string_view named(const NamesByRank& names) const
    {
        if (spatialRank() < 1 || spatialRank() > names.size())
            refuse(u"has no such layer with %1 spatial axes"_s.arg(spatialRank()));
        return names[spatialRank() - 1];
    }
    /// `leading` is "NC" or "OI".
    std::string layout(std::string leading = "NC") const
    {
        leading += named({"W", "HW", "DHW"});
        std::string text = leading;
        for (std::size_t axis = 0; axis < axes.size(); ++axis)
            text[axes[axis]] = leading[axis];
        return text;
    }
    /// A type of the core operator in this layout.
    Type arranged(const Type& type) const
    {
        Type own = type;
        for (std::size_t axis = 0; axis < axes.size(); ++axis)
            own.shape[axes[axis]] = type.shape[axis];
        return own;
    }
};

Stored channelsFirst(Emitter& out, Index x)
{
    return {x, axesBetween(0, out.rank(x))};
}

/// An operand before the cast to the dtype of a layer's sums, for which Relax has out_dtype.
Index narrow(const Step& step, std::size_t operand)
{
    const std::optional<Step> widening = step.producer<Cast>(operand);
    return widening && step.out().dtype((*widening)[0]) != DType::Bool ? (*widening)[0] : step[operand];
}

/// Whether TVM's kernels follow the layout. They take spatial axes in the order in which they stand.
bool keepsSpatialOrder(const Ints& axes)
{
    return axes.size() > 2 && std::ranges::min(axes) >= 0 && std::is_sorted(axes.begin() + 2, axes.end());
}

Stored kernelOf(const Step& step)
{
    const std::optional<Step> widening = step.producer<Cast>(1);
    const std::optional<Step> moving = widening ? widening->producer<Transpose>(0) : step.producer<Transpose>(1);
    if (moving && keepsSpatialOrder(moving->as<Transpose>()->permutation))
        return {(*moving)[0], moving->as<Transpose>()->permutation};
    return channelsFirst(step.out(), narrow(step, 1));
}

void addWindow(Attributes& attributes, const Window& window)
{
    Ints strides;
    Ints dilation;
    Ints padding(2 * window.size());
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        strides.push_back(window[axis].stride);
        dilation.push_back(window[axis].dilation);
        padding[axis] = window[axis].before;
        padding[window.size() + axis] = window[axis].after;
    }
    attributes.fields.insert(attributes.fields.end(),
                             {{"strides", strides}, {"dilation", dilation}, {"padding", padding}});
}

Index sumOfProducts(Emitter& out, std::string_view op, Index left, Index right, Type result, Attributes attributes)
{
    if (result.dtype == DType::Bool)
        refuse(u"has no arithmetic on booleans"_s);
    if (out.dtype(left) != result.dtype || out.dtype(right) != result.dtype)
        attributes.fields.emplace_back("out_dtype", result.dtype.name().toStdString());
    return out.call(op, {left, right}, std::move(result), std::move(attributes));
}

Index withExtent(Emitter& out, Index x, std::int64_t axis, const Dim& extent)
{
    Shape shape = out.shape(x);
    shape[axis] = extent;
    return out.conform(x, shape);
}

Index writeMatMul(const Step& step, const MatMul& op)
{
    Emitter& out = step.out();
    Emitter::Values operands{narrow(step, 0), narrow(step, 1)};
    const std::int64_t rank = out.rank(operands[1]);
    if (op.isRightTransposed) {
        Ints axes = axesBetween(0, rank);
        std::swap(axes[rank - 2], axes[rank - 1]);
        operands[1] = out.permute(operands[1], std::move(axes));
    }
    Shape shape = out.broadcastTogether(operands, 2);
    const std::int64_t last = out.rank(operands[0]) - 1;
    const Dim inner = moreSpecific(out.shape(operands[0])[last], out.shape(operands[1])[rank - 2]);
    shape.insert(shape.end(), {out.shape(operands[0])[last - 1], out.shape(operands[1])[rank - 1]});
    const Index left = withExtent(out, operands[0], last, inner);
    return sumOfProducts(out, "matmul", left, withExtent(out, operands[1], rank - 2, inner),
                         {out.dtype(step[0]), std::move(shape)}, {"Matmul"});
}

Attributes convolutionAttributes(std::string_view type, const Stored& data, const std::string& kernelLayout,
                                 const Window& window, std::int64_t groups)
{
    Attributes attributes{type,
                          {{"groups", groups},
                           {"data_layout", data.layout()},
                           {"kernel_layout", kernelLayout},
                           {"out_layout", data.layout()}}};
    addWindow(attributes, window);
    return attributes;
}

void requireStaticKernel(Emitter& out, Index kernel)
{
    if (!sizesOf(out.shape(kernel)))
        refuse(u"builds no convolution whose kernel has a symbolic size"_s);
}

Index convolution(const Step& step, const Conv& op, const Stored& data)
{
    Emitter& out = step.out();
    const Stored kernel = kernelOf(step);
    requireStaticKernel(out, kernel.value);
    const Index x = withExtent(out, data.value, data.axes[1], out.shape(kernel.value)[kernel.axes[1]] * op.groups);
    return sumOfProducts(out, data.named({"nn.conv1d", "nn.conv2d", "nn.conv3d"}), x, kernel.value,
                         data.arranged(step.result()),
                         convolutionAttributes(data.named({"Conv1D", "Conv2D", "Conv3D"}), data, kernel.layout("OI"),
                                               op.window, op.groups));
}

Index writeConv(const Step& step, const Conv& op)
{
    return convolution(step, op, channelsFirst(step.out(), narrow(step, 0)));
}

/// 0.26 builds it with the channels first, and in no other layout.
Index writeConvTranspose(const Step& step, const ConvTranspose& op)
{
    Emitter& out = step.out();
    const Index kernel = narrow(step, 1);
    requireStaticKernel(out, kernel);
    const Stored data = channelsFirst(out, withExtent(out, narrow(step, 0), 1, out.shape(kernel)[0]));
    Window window = op.window;
    Type result = step.result();
    Ints extra;
    Ints zeros(4); // what output_padding cannot add
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        WindowAxis& steps = window[axis];
        extra.push_back(std::clamp<std::int64_t>(-steps.after, 0, steps.stride - 1));
        zeros.push_back(std::max<std::int64_t>(-steps.before, 0));
        zeros.push_back(std::max<std::int64_t>(-steps.after, 0) - extra.back());
        result.shape[axis + 2] = result.shape[axis + 2] - zeros[2 * axis + 4] - zeros.back();
        steps.before = std::max<std::int64_t>(steps.before, 0);
        steps.after = std::max<std::int64_t>(steps.after, 0);
    }
    Attributes attributes = convolutionAttributes(data.named({"Conv1DTranspose", "Conv2DTranspose", "Conv3DTranspose"}),
                                                  data, data.layout("IO"), window, op.groups);
    attributes.fields.emplace_back("output_padding", extra);
    const std::string_view name = data.named({"nn.conv1d_transpose", "nn.conv2d_transpose", "nn.conv3d_transpose"});
    return out.pad(sumOfProducts(out, name, data.value, kernel, result, std::move(attributes)), zeros);
}

/// 0.26 divides a sum of integers in int64, whatever the type says, and builds no maximum of booleans.
Index poolable(Emitter& out, Index x, bool isMax)
{
    const DType dtype = out.dtype(x);
    return dtype.isFloat() || (isMax && dtype != DType::Bool) ? x : out.astype(x, DType::Int64);
}

Index pool(const Step& step, Pool op, const Stored& data)
{
    Emitter& out = step.out();
    Type result = data.arranged(step.result());
    Index x = poolable(out, data.value, op.isMax);
    bool dropsWindow = false;
    for (std::size_t axis = 0; axis < op.window.size() && op.isCeil; ++axis) {
        const std::int64_t own = data.axes[axis + 2];
        const Dim spare = op.window[axis].startsBeforeEnd(out.shape(x)[own]) - result.shape[own];
        dropsWindow = dropsWindow || !out.shape(x)[own].isStatic() || !mayReach(spare, 0);
    }
    if (dropsWindow) {
        out.explain("With ceil_mode, Relax drops a last window that starts in the padding. More padding keeps it.");
        Ints counted(2 * data.axes.size());
        for (std::size_t axis = 0; axis < op.window.size(); ++axis) {
            WindowAxis& steps = op.window[axis];
            if (op.countsPadding) {
                counted[2 * data.axes[axis + 2]] = std::exchange(steps.before, 0);
                counted[2 * data.axes[axis + 2] + 1] = std::exchange(steps.after, 0);
            }
            steps.after += steps.stride - 1;
        }
        x = out.pad(x, counted);
        op.isCeil = op.countsPadding = false;
    }
    Attributes attributes{data.named({"Pool1D", "Pool2D", "Pool3D"}),
                          {{"pool_size", op.kernel},
                           {"ceil_mode", op.isCeil ? 1 : 0},
                           {"count_include_pad", op.countsPadding ? 1 : 0},
                           {"layout", data.layout()},
                           {"out_layout", data.layout()}}};
    addWindow(attributes, op.window);
    const std::string_view name = op.isMax ? data.named({"nn.max_pool1d", "nn.max_pool2d", "nn.max_pool3d"})
                                           : data.named({"nn.avg_pool1d", "nn.avg_pool2d", "nn.avg_pool3d"});
    return out.astype(out.call(name, {x}, {out.dtype(x), result.shape}, std::move(attributes)), result.dtype);
}

Index writePool(const Step& step, const Pool& op)
{
    return pool(step, op, channelsFirst(step.out(), step[0]));
}

/// A maximum does not mind that a short window repeats its last element.
Index maximumOfUnevenWindows(Emitter& out, Index x, std::int64_t axis, std::int64_t count)
{
    const Dim length = out.shape(x)[axis];
    if (length == count)
        return x;
    const Index starts = out.binary(Binary::Multiply, out.reshape(out.arange(count), {count, 1}), out.size(length));
    const Index first = out.binary(Binary::Divide, starts, out.size(count));
    const Index last =
        out.binary(Binary::Divide, out.binary(Binary::Add, starts, out.size(length - 1)), out.size(count));
    const Index taps = out.binary(Binary::Add, first, out.arange(floorDiv(length, count) + 2));
    return out.reduce("max", out.take(x, out.binary(Binary::Min, taps, last), axis, "clip"), {axis + 1}, false);
}

/// Where the windows of one axis are even and those of another are not, 0.26 starts its sum anew for each element of
/// the even one. So the even axes are averaged beforehand.
Index withEvenAxesAveraged(Emitter& out, Index x, const Stored& data, const Ints& sizes)
{
    const auto isEven = [&](std::size_t axis) {
        const Dim& length = out.shape(x)[data.axes[axis + 2]];
        return floorDiv(length, sizes[axis]) * sizes[axis] == length && (length.isStatic() || sizes[axis] == 1);
    };
    if (std::ranges::all_of(axesBetween(0, std::ssize(sizes)), isEven))
        return x;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        const std::int64_t own = data.axes[axis + 2];
        const Shape shape = out.shape(x);
        if (!isEven(axis) || shape[own] == sizes[axis])
            continue;
        if (!out.dtype(x).isFloat())
            refuse(u"averages wrongly where the windows of only some axes are even"_s);
        out.explain("Relax averages wrongly where the windows of only some axes are even, so mean does those.");
        const Shape windows{sizes[axis], floorDiv(shape[own], sizes[axis])};
        x = out.reduce("mean", out.reshape(x, partOf(shape, 0, own) + windows + partOf(shape, own + 1)), {own + 1},
                       false);
    }
    return x;
}

Index adaptivePool(const Step& step, const AdaptivePool& op, const Stored& data)
{
    Emitter& out = step.out();
    const Type result = data.arranged(step.result());
    if (result == out.type(data.value))
        return data.value;
    const Ints sizes = sizesOf(step.sizes(op.sizes)).value_or(Ints{0});
    if (std::ranges::min(sizes) < 1)
        refuse(u"has no adaptive pool to a size that is symbolic or 0"_s);
    Index x = poolable(out, data.value, op.isMax);
    const bool isGlobal = std::ranges::max(sizes) == 1;
    if (!op.isMax) {
        x = withEvenAxesAveraged(out, x, data, sizes);
        x = out.call(data.named({"nn.adaptive_avg_pool1d", "nn.adaptive_avg_pool2d", "nn.adaptive_avg_pool3d"}), {x},
                     {out.dtype(x), result.shape},
                     {data.named({"AdaptivePool1D", "AdaptivePool2D", "AdaptivePool3D"}),
                      {{"output_size", sizes}, {"layout", data.layout()}, {"out_layout", data.layout()}}});
    }
    if (!op.isMax || isGlobal)
        return out.astype(op.isMax ? out.reduce("max", x, data.spatialAxes(), true) : x, result.dtype);
    Pool even;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        const std::int64_t length = out.shape(x)[data.axes[axis + 2]].number().value_or(0);
        if (length > 0 && length % sizes[axis] == 0) {
            even.kernel.push_back(length / sizes[axis]);
            even.window.push_back({even.kernel.back()});
        }
    }
    if (even.kernel.size() == sizes.size())
        return pool(step, even, data);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        x = maximumOfUnevenWindows(out, x, data.axes[axis + 2], sizes[axis]);
    return out.astype(x, result.dtype);
}

Index writeAdaptivePool(const Step& step, const AdaptivePool& op)
{
    return adaptivePool(step, op, channelsFirst(step.out(), step[0]));
}

/// The same data with one more spatial axis, the first, of extent 1.
Stored withUnitAxis(Emitter& out, const Stored& data)
{
    const std::int64_t place = data.axes[2];
    Stored wider{out.reshape(data.value,
                             partOf(out.shape(data.value), 0, place) + Shape{1} + partOf(out.shape(data.value), place)),
                 data.axes};
    for (std::int64_t& axis : wider.axes)
        axis += axis >= place ? 1 : 0;
    wider.axes.insert(wider.axes.begin() + 2, place);
    return wider;
}

Index resize(const Step& step, const Resize& op, Stored data)
{
    static constexpr const char* kMethods[]{"nearest_neighbor", "linear", "cubic"};
    static constexpr const char* kCoordinates[]{"half_pixel",         "align_corners",        "asymmetric",
                                                "pytorch_half_pixel", "tf_half_pixel_for_nn", "tf_crop_and_resize"};
    // Only a coordinate before the first element tells HalfAway from HalfUp, and both take that element.
    static constexpr const char* kRoundings[]{
        "floor", "ceil", "round_prefer_ceil", "round_prefer_floor", "round_prefer_ceil", "round"};
    Emitter& out = step.out();
    const Shape result = data.arranged(step.result()).shape;
    const bool isNearest = op.interpolation == Interpolation::Nearest;
    if (isNearest && op.rounding == Resize::HalfAway)
        out.explain("Relax rounds a tie between two pixels to even, so the rounding is now round_prefer_ceil.");
    Shape sizes = step.sizes(op.sizes);
    std::vector<double> region = op.region;
    region.resize(2 * sizes.size());
    // There is no resize1d, and resize2d fails to tell whether a static size is a multiple of a symbolic one.
    std::size_t rank = std::max<std::size_t>(sizes.size(), 2);
    for (std::size_t axis = 0; axis < sizes.size() && isNearest && op.coordinates == Resize::Asymmetric; ++axis)
        rank = sizes[axis].isStatic() && !out.shape(data.value)[data.axes[axis + 2]].isStatic() ? 3 : rank;
    while (sizes.size() < rank) {
        data = withUnitAxis(out, data);
        region.insert(region.begin() + std::ssize(sizes), 0);
        region.insert(region.begin(), 0);
        sizes.insert(sizes.begin(), 1);
    }
    // With align_corners, the kernel divides by one less than the size.
    Shape built = sizes;
    if (op.coordinates == Resize::AlignCorners)
        std::ranges::replace(built, Dim(1), Dim(2));
    Type type = out.type(data.value);
    for (std::size_t axis = 0; axis < rank; ++axis)
        type.shape[data.axes[axis + 2]] = built[axis];
    Index x =
        out.call(data.named({"", "image.resize2d", "image.resize3d"}), {data.value, out.shapeLiteral(built)}, type,
                 {data.named({"", "Resize2D", "Resize3D"}),
                  {{"roi", region},
                   {"layout", data.layout()},
                   {"method", kMethods[static_cast<int>(op.interpolation)]},
                   {"coordinate_transformation_mode", kCoordinates[op.coordinates]},
                   {"rounding_method", isNearest ? kRoundings[op.rounding] : "round"},
                   {"cubic_alpha", op.cubicAlpha},
                   {"cubic_exclude", op.cubicExcludesOutside ? 1 : 0},
                   {"extrapolation_value", op.extrapolation}}});
    for (std::size_t axis = 0; axis < rank; ++axis)
        x = out.slice(x, data.axes[axis + 2], 0, sizes[axis]);
    return out.reshape(x, result);
}

Index writeResize(const Step& step, const Resize& op)
{
    return resize(step, op, channelsFirst(step.out(), step[0]));
}

Index writeGridSample(const Step& step, const GridSample& op)
{
    static constexpr const char* kMethods[]{"nearest", "bilinear", "bicubic"};
    static constexpr const char* kPaddings[]{"zeros", "border", "reflection"};
    Emitter& out = step.out();
    const Stored data = channelsFirst(out, step[0]);
    if (data.spatialRank() < 2 || (data.spatialRank() > 2 && op.interpolation == Interpolation::Cubic))
        refuse(u"has no such sampling in %1 dimensions"_s.arg(data.spatialRank()));
    Ints axes = axesBetween(0, out.rank(step[1]) - 1);
    axes.insert(axes.begin() + 1, out.rank(step[1]) - 1);
    return out.call("image.grid_sample", {step[0], out.permute(step[1], axes)}, step.result(),
                    {"GridSample",
                     {{"method", kMethods[static_cast<int>(op.interpolation)]},
                      {"layout", data.layout()},
                      {"padding_mode", kPaddings[op.padding]},
                      {"align_corners", op.alignsCorners ? 1 : 0}}});
}

Index roiAlign(const Step& step, const RoiAlign& op, const Stored& data)
{
    if (op.samples < 1)
        refuse(u"builds no roi_align without a positive sample_ratio"_s);
    return step.out().call("vision.roi_align", {data.value, step[1]}, data.arranged(step.result()),
                           {"ROIAlign",
                            {{"pooled_size", Ints{op.height, op.width}},
                             {"spatial_scale", op.scale},
                             {"sample_ratio", op.samples},
                             {"aligned", 0},
                             {"layout", data.layout()},
                             {"mode", op.isMax ? "max" : "avg"}}});
}

Index writeRoiAlign(const Step& step, const RoiAlign& op)
{
    return roiAlign(step, op, channelsFirst(step.out(), step[0]));
}

} // namespace

Index layerInOwnLayout(const Step& transposition)
{
    const std::optional<Step> layer = transposition.producer(0);
    const std::optional<Step> moving =
        layer && !layer->operation().operands.empty() ? layer->producer<Transpose>(0) : std::nullopt;
    if (!layer || !moving)
        return kNone;
    const Stored data{(*moving)[0], moving->as<Transpose>()->permutation};
    const Ints& back = transposition.as<Transpose>()->permutation;
    if (!keepsSpatialOrder(data.axes) || back.size() != data.axes.size())
        return kNone;
    for (std::int64_t axis = 0; axis < std::ssize(back); ++axis) {
        if (back[data.axes[axis]] != axis)
            return kNone;
    }
    if (const auto* op = layer->as<Conv>())
        return convolution(*layer, *op, {narrow(*moving, 0), data.axes});
    if (const auto* op = layer->as<Pool>())
        return pool(*layer, *op, data);
    if (const auto* op = layer->as<AdaptivePool>())
        return adaptivePool(*layer, *op, data);
    if (data.axes[0] != 0 || data.axes[1] != std::ssize(back) - 1)
        return kNone;
    if (const auto* op = layer->as<Resize>())
        return resize(*layer, *op, data);
    const auto* op = layer->as<RoiAlign>();
    return op ? roiAlign(*layer, *op, data) : kNone;
}

std::vector<OperatorWriter> layerWriters()
{
    return {writerOf<MatMul, writeMatMul>(),
            writerOf<Conv, writeConv>(),
            writerOf<ConvTranspose, writeConvTranspose>(),
            writerOf<Pool, writePool>(),
            writerOf<AdaptivePool, writeAdaptivePool>(),
            writerOf<Resize, writeResize>(),
            writerOf<GridSample, writeGridSample>(),
            writerOf<RoiAlign, writeRoiAlign>()};
}

} // namespace irscope::to_relax

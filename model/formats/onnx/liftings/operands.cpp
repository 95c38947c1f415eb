#include "model/formats/onnx/data_types.h"
#include "model/formats/onnx/liftings/liftings.h"
#include "model/program/ops/creation.h"

namespace irscope::onnx_liftings {
namespace {

/// (condition, x)
struct Guard {
    const char* reason = nullptr;

    static constexpr auto kName = "guard";
    Type resultTypes(const OperandTypes& in) const
    {
        require(in[0].dtype == DType::Bool, "the condition must hold booleans, not %1", in[0].dtype);
        return in[1];
    }
    Array evaluate(Evaluation& run) const
    {
        if (holdsAnywhere(run.in[0]))
            throw Unsupported(wordsOf(reason));
        return run.in[1];
    }
    static bool holdsAnywhere(const Array& condition)
    {
        return std::ranges::count(std::span(condition.data<std::int64_t>(), condition.size()), 0) < condition.size();
    }
};

} // namespace

std::optional<Expr> listOperand(const OnnxCall& c, std::string_view attribute, std::size_t position)
{
    if (c.has(attribute))
        return sizes(c.builder(), shapeOf(c.integers(attribute)));
    return c.hasOperand(position) ? std::optional(asList(c[position])) : std::nullopt;
}

Expr asList(Expr integers)
{
    return flatten(cast(integers, DType::Int64));
}

std::int64_t lengthOf(Expr list)
{
    if (const std::optional<std::int64_t> length = productOf(list.shape()).number())
        return *length;
    throw Unsupported(u"the length of its list %1 is not known"_s.arg(list.type().text()));
}

std::optional<Ints> constantIntegers(const OnnxCall& c, Expr list)
{
    const std::optional<Shape> elements = c.knownElements(list);
    return elements ? sizesOf(*elements) : std::nullopt;
}

Shape sizesIn(const OnnxCall& c, Expr list, bool mayBeNegative)
{
    const std::optional<Shape> known = c.knownElements(list);
    if (known && std::ranges::none_of(*known, &Dim::isUnknown))
        return *known;
    Shape read = readSizes(list, mayBeNegative);
    for (std::size_t position = 0; known && position < read.size(); ++position)
        read[position] = (*known)[position].isUnknown() ? read[position] : (*known)[position];
    return read;
}

Dim sizeIn(const OnnxCall& c, Expr number)
{
    return sizesIn(c, reshape(cast(number, DType::Int64), {1})).front();
}

Expr placedAt(Expr axes, Expr values, Expr defaults)
{
    return axes.builder().add(ScatterElements(), {defaults, axes, values});
}

Expr axisMask(Expr axes, std::int64_t rank)
{
    return placedAt(axes, broadcast(like(axes, 1), axes.shape()), sizes(axes.builder(), Shape(rank)));
}

Expr squeezed(const OnnxCall& c, Expr x, Expr axes)
{
    if (const std::optional<Ints> known = constantIntegers(c, axes))
        return removeAxes(x, checkedAxes(*known, x.rank()));
    const Expr kept = c.builder().addMany(TopK{0, x.rank() - lengthOf(axes), false}, {axisMask(axes, x.rank())})[1];
    return reshape(x, readSizes(take(sizes(c.builder(), x.shape()), kept, 0)));
}

Expr refusedWhere(Expr condition, Expr x, const char* reason)
{
    const Array known = x.builder().constantOf(condition);
    if (known.isNull() || known.dtype() != DType::Bool)
        return x.builder().add(Guard{reason}, {condition, x});
    return Guard::holdsAnywhere(known) ? throw Unsupported(wordsOf(reason)) : x;
}

Expr sequenceLengths(Expr lengths, const Dim& longest)
{
    lengths = cast(lengths, DType::Int64);
    return refusedWhere(less(lengths, like(lengths, 0)) | less(sizeOf(lengths.builder(), longest), lengths), lengths,
                        "a sequence's length is negative, or more than the data has");
}

Expr filled(Builder& builder, DType dtype, Shape shape, double number)
{
    return broadcast(scalar(builder, dtype, number), std::move(shape));
}

Expr widened(Expr x)
{
    return x.dtype().isFloat() && x.dtype().bits() < 32 ? cast(x, DType::Float32) : x;
}

DType dtypeIn(const OnnxCall& c, std::string_view attribute)
{
    const QString name = onnx_format::dataTypeName(c.integer(attribute));
    const DType dtype = DType::parse(name);
    return dtype.isKnown() ? dtype : throw Unsupported(u"irscope does not compute with elements of "_s + name);
}

Expr saturatingCast(const OnnxCall& c, Expr x, DType dtype)
{
    const bool saturates = c.flag("saturate", true);
    if (dtype == DType::Float8E8M0Fnu && x.dtype() != dtype)
        throw Unsupported(u"irscope does not round to float8_e8m0fnu"_s);
    if (!saturates || !dtype.isFloat() || dtype.bits() != 8 || x.dtype() == dtype)
        return cast(x, dtype);
    const Expr wide = cast(x, DType::Float64);
    const Expr clamped = clamp(wide, -dtype.largest(), dtype.largest());
    // Until opset 24, the types without a negative zero took an infinity to NaN.
    if (c.version() >= 24 || (dtype != DType::Float8E4M3Fnuz && dtype != DType::Float8E5M2Fnuz))
        return cast(clamped, dtype);
    return cast(select(equal(unary(Unary::Abs, wide), like(wide, INFINITY)), wide, clamped), dtype);
}

Expr constantFrom(Builder& builder, const AttributeValue& value)
{
    if (const auto* tensor = std::get_if<std::shared_ptr<const Tensor>>(&value.value)) {
        if (!DType::parse((*tensor)->dtype).isKnown())
            throw Unsupported(u"irscope does not compute with elements of "_s + (*tensor)->dtype);
        return builder.add(Constant{*tensor});
    }
    const auto* parts = std::get_if<AttributeValue::List>(&value.value);
    const auto* extents =
        parts && parts->size() == 3 ? std::get_if<AttributeValue::List>(&parts->back().value) : nullptr;
    if (!extents)
        throw Unsupported(u"irscope computes only with tensors of numbers"_s);
    Shape shape;
    for (const AttributeValue& extent : *extents) {
        const auto* size = std::get_if<std::int64_t>(&extent.value);
        shape.emplace_back(size ? *size : -1);
    }
    const Expr values = constantFrom(builder, (*parts)[0]);
    const Expr indices = constantFrom(builder, (*parts)[1]);
    const Expr zeros = filled(builder, values.dtype(), shape, 0);
    if (indices.rank() != 1)
        return builder.add(ScatterNd(), {zeros, indices, values});
    return reshape(placedAt(indices, values, flatten(zeros)), shape);
}

} // namespace irscope::onnx_liftings

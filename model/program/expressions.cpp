#include "model/program/expressions.h"

#include "model/program/ops/creation.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"

#include <algorithm>

namespace irscope::program {

Expr scalar(Builder& builder, DType dtype, double number)
{
    return builder.add(Literal{Array::ofReals(dtype, {}, {&number, 1})});
}

Expr like(Expr tensor, double number)
{
    return scalar(tensor.builder(), tensor.dtype(), number);
}

Expr reals(Builder& builder, DType dtype, const std::vector<double>& numbers)
{
    return builder.add(Literal{Array::ofReals(dtype, {std::ssize(numbers)}, numbers)});
}

Expr sizes(Builder& builder, const Shape& extents)
{
    if (const std::optional<Ints> numbers = sizesOf(extents))
        return builder.add(Literal{Array::ofIntegers(DType::Int64, {std::ssize(extents)}, *numbers)});
    return builder.add(Sizes{extents});
}

Expr sizeOf(Builder& builder, const Dim& extent)
{
    return reshape(sizes(builder, {extent}), {});
}

Shape readSizes(Expr tensor, bool mayBeNegative)
{
    const std::int64_t count = productOf(tensor.shape()).number().value_or(-1);
    if (count < 0 || count > 2 * Builder::kHighestRank)
        throw Unsupported(u"the number of sizes in %1 is not known, or is too large"_s.arg(tensor.type().text()));
    Shape symbols(count);
    std::ranges::generate(symbols, [&] { return tensor.builder().newSymbol(mayBeNegative); });
    tensor.builder().addMany(ReadSizes{symbols}, {tensor});
    return symbols;
}

Expr iota(Builder& builder, const Dim& length)
{
    return builder.add(Iota{length});
}

Expr positionsAlong(Expr tensor, std::int64_t axis)
{
    return alongAxis(iota(tensor.builder(), tensor.extent(axis)), tensor, axis, "a position");
}

std::vector<double> constantReals(Expr tensor, const char* what)
{
    const Array array = tensor.builder().constantOf(tensor);
    if (array.isNull())
        throw Unsupported(wordsOf(what) + u" is not constant"_s);
    const Array numbers = array.cast(DType::Float64);
    return {numbers.data<double>(), numbers.data<double>() + numbers.size()};
}

Expr unary(Unary::Kind kind, Expr x)
{
    return x.builder().add(Unary{kind}, {x});
}

Expr binary(Binary::Kind kind, Expr left, Expr right)
{
    return left.builder().add(Binary{kind}, {left, right});
}

Expr operator+(Expr left, Expr right)
{
    return binary(Binary::Add, left, right);
}

Expr operator-(Expr left, Expr right)
{
    return binary(Binary::Subtract, left, right);
}

Expr operator*(Expr left, Expr right)
{
    return binary(Binary::Multiply, left, right);
}

Expr operator/(Expr left, Expr right)
{
    return binary(Binary::Divide, left, right);
}

Expr operator&(Expr left, Expr right)
{
    return binary(Binary::And, left, right);
}

Expr operator|(Expr left, Expr right)
{
    return binary(Binary::Or, left, right);
}

Expr operator+(Expr left, double right)
{
    return right == 0 ? left : left + like(left, right);
}

Expr operator-(Expr left, double right)
{
    return right == 0 ? left : left - like(left, right);
}

Expr operator*(Expr left, double right)
{
    return right == 1 ? left : left * like(left, right);
}

Expr operator/(Expr left, double right)
{
    return right == 1 ? left : left / like(left, right);
}

Expr operator-(Expr x)
{
    return unary(Unary::Negate, x);
}

Expr equal(Expr left, Expr right)
{
    return left.builder().add(Compare{Compare::Equal}, {left, right});
}

Expr notEqual(Expr left, Expr right)
{
    return left.builder().add(Compare{Compare::NotEqual}, {left, right});
}

Expr less(Expr left, Expr right)
{
    return left.builder().add(Compare{Compare::Less}, {left, right});
}

Expr lessEqual(Expr left, Expr right)
{
    return left.builder().add(Compare{Compare::LessEqual}, {left, right});
}

Expr select(Expr condition, Expr ifTrue, Expr ifFalse)
{
    return condition.builder().add(Select(), {condition, ifTrue, ifFalse});
}

Expr clamp(Expr x, Expr lowest, Expr highest)
{
    return binary(Binary::Max, binary(Binary::Min, x, highest), lowest);
}

Expr clamp(Expr x, double lowest, double highest)
{
    const DType dtype = x.dtype();
    const double bottom =
        dtype.isFloat() ? -std::numeric_limits<double>::infinity() : static_cast<double>(dtype.minimum());
    const double top = dtype.isFloat() ? std::numeric_limits<double>::infinity() : dtype.largest();
    if (highest < top)
        x = binary(Binary::Min, x, like(x, std::max(highest, bottom)));
    return lowest > bottom ? binary(Binary::Max, x, like(x, std::min(lowest, top))) : x;
}

Expr cast(Expr x, DType dtype)
{
    return x.dtype() == dtype ? x : x.builder().add(Cast{dtype}, {x});
}

Expr saturate(Expr x, DType dtype)
{
    return cast(clamp(x, static_cast<double>(dtype.minimum()), dtype.largest()), dtype);
}

Expr reshape(Expr x, Shape shape)
{
    return x.shape() == shape ? x : x.builder().add(Reshape{std::move(shape)}, {x});
}

Expr flatten(Expr x)
{
    return reshape(x, {productOf(x.shape())});
}

Expr insertAxes(Expr x, std::int64_t axis, std::int64_t count)
{
    require(count >= 0 && count <= Builder::kHighestRank, "%1 axes cannot be added", count);
    require(axis >= -x.rank() - 1 && axis <= x.rank(), "%1 has no place %2 for a new axis", x.type(), axis);
    axis += axis < 0 ? x.rank() + 1 : 0;
    return reshape(x, partOf(x.shape(), 0, axis) + Shape(count, 1) + partOf(x.shape(), axis));
}

Expr removeAxes(Expr x, const Ints& axes)
{
    for (const std::int64_t axis : axes)
        require(mayEqual(x.extent(axis), 1), "axis %1 of %2 has the extent %3, not 1", axis, x.type(), x.extent(axis));
    const Type* type = &x.type();
    return reshape(x, Reduce{.axes = axes}.resultTypes(OperandTypes({&type, 1})).shape);
}

Expr alongAxis(Expr vector, Expr tensor, std::int64_t axis, const char* what)
{
    require(mayEqual(vector.shape(), {tensor.extent(axis)}), "%1 is %2, and axis %3 of the data has %4 elements", what,
            vector.type(), axis, tensor.extent(axis));
    return reshape(vector, vector.shape() + Shape(tensor.rank() - 1 - tensor.axis(axis), 1));
}

Expr transpose(Expr x, Ints permutation)
{
    return permutation == axesBetween(0, x.rank()) ? x : x.builder().add(Transpose{std::move(permutation)}, {x});
}

Expr moveAxis(Expr x, std::int64_t from, std::int64_t to)
{
    Ints permutation = axesBetween(0, x.rank());
    permutation.erase(permutation.begin() + x.axis(from));
    const std::int64_t place = x.axis(to);
    permutation.insert(permutation.begin() + place, x.axis(from));
    return transpose(x, std::move(permutation));
}

Expr swapLastAxes(Expr x)
{
    return moveAxis(x, -2, -1);
}

Expr broadcast(Expr x, Shape shape)
{
    return x.shape() == shape ? x : x.builder().add(Broadcast{std::move(shape)}, {x});
}

Slice wholeOf(Expr x)
{
    Slice whole;
    whole.axes.reserve(x.shape().size());
    for (const Dim& extent : x.shape())
        whole.axes.push_back({0, extent});
    return whole;
}

Expr slice(Expr x, std::int64_t axis, Slice::Axis part)
{
    if (part.begin == 0 && part.size == x.extent(axis) && part.step == 1)
        return x;
    Slice parts = wholeOf(x);
    parts.axes[x.axis(axis)] = std::move(part);
    return x.builder().add(std::move(parts), {x});
}

Slice::Axis pythonSlice(const Dim& extent, const Dim& begin, const Dim& end, std::int64_t step)
{
    require(step != 0, "a stride is 0");
    constexpr std::int64_t kBeyond = std::numeric_limits<std::int32_t>::max();
    step = std::clamp(step, -kBeyond * kBeyond, kBeyond * kBeyond);
    const Dim lowest = step < 0 ? -1 : 0;
    const Dim highest = extent + lowest;
    const auto clamped = [&](const Dim& position) {
        const std::int64_t number = position.number().value_or(0);
        // Importers write the largest integer for "to the end", which no symbolic extent is taken to reach.
        if (!extent.isStatic() && (number >= kBeyond || number <= -kBeyond))
            return number < 0 ? lowest : highest;
        return number < 0 ? maxOf(position + extent, lowest) : minOf(position, highest);
    };
    const Dim first = clamped(begin);
    const Dim distance = step < 0 ? first - clamped(end) : clamped(end) - first;
    return {first, maxOf(ceilDiv(distance, std::abs(step)), 0), step};
}

Expr pick(Expr x, std::int64_t axis, const Dim& position)
{
    return removeAxes(slice(x, axis, {position, 1}), {axis});
}

Expr reverse(Expr x, std::int64_t axis)
{
    return slice(x, axis, {x.extent(axis) - 1, x.extent(axis), -1});
}

Expr padAxis(Expr x, std::int64_t axis, const Dim& before, const Dim& after, double value)
{
    Pad pad{Shape(x.rank()), Shape(x.rank())};
    pad.before[x.axis(axis)] = before;
    pad.after[x.axis(axis)] = after;
    return before == 0 && after == 0 ? x : x.builder().add(std::move(pad), {x, like(x, value)});
}

Expr concat(const Exprs& parts, std::int64_t axis)
{
    require(!parts.empty(), "there is nothing to join");
    return parts.front().builder().add(Concat{parts.front().axis(axis)}, parts);
}

Expr stack(Exprs parts, std::int64_t axis)
{
    for (const Expr& part : parts)
        require(mayEqual(part.type(), parts.front().type()), "the parts are %1 and %2", parts.front().type(),
                part.type());
    for (Expr& part : parts)
        part = insertAxes(part, axis);
    return concat(parts, axis);
}

Expr take(Expr x, Expr indices, std::int64_t axis)
{
    return x.builder().add(Take{x.axis(axis)}, {x, indices});
}

Expr windowsAlong(Expr x, std::int64_t axis, const Dim& count, std::int64_t stride, const Dim& size,
                  std::int64_t dilation)
{
    const Expr starts = insertAxes(iota(x.builder(), count) * static_cast<double>(stride), 1);
    return take(x, starts + iota(x.builder(), size) * static_cast<double>(dilation), axis);
}

Expr reduce(Combiner combiner, Expr x, Ints axes, bool keepsAxes)
{
    return axes.empty() ? x : x.builder().add(Reduce{combiner, checkedAxes(std::move(axes), x.rank()), keepsAxes}, {x});
}

Expr sum(Expr x, Ints axes, bool keepsAxes)
{
    return reduce(Combiner::Sum, x, std::move(axes), keepsAxes);
}

Expr mean(Expr x, Ints axes, bool keepsAxes)
{
    return axes.empty()
               ? x
               : x.builder().add(Reduce{Combiner::Sum, checkedAxes(std::move(axes), x.rank()), keepsAxes, true}, {x});
}

Expr matmul(Expr left, Expr right, bool isRightTransposed)
{
    const bool isRow = left.rank() == 1;
    const bool isColumn = right.rank() == 1;
    Expr product = left.builder().add(MatMul{isRightTransposed || isColumn},
                                      {insertAxes(left, 0, isRow), insertAxes(right, 0, isColumn)});
    if (isRow)
        product = removeAxes(product, {-2});
    return isColumn ? removeAxes(product, {-1}) : product;
}

} // namespace irscope::program

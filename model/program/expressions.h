#pragma once

#include "model/program/builder.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/reduction.h"

// The vocabulary of liftings: each function adds the core operations that it needs, and none that would do nothing.
// All throw TypeError.
namespace irscope::program {

Expr scalar(Builder& builder, DType dtype, double number);
/// A scalar of the tensor's dtype.
Expr like(Expr tensor, double number);
Expr reals(Builder& builder, DType dtype, const std::vector<double>& numbers);
/// As an int64 vector.
Expr sizes(Builder& builder, const Shape& extents);
/// As an int64 scalar.
Expr sizeOf(Builder& builder, const Dim& extent);
/// New symbols for the elements of an integer tensor.
Shape readSizes(Expr tensor, bool mayBeNegative = false);
Expr iota(Builder& builder, const Dim& length);
/// The position on an axis of the tensor, shaped to broadcast with it.
Expr positionsAlong(Expr tensor, std::int64_t axis);
/// Throws Unsupported unless the tensor is small and depends on no input.
std::vector<double> constantReals(Expr tensor, const char* what);

Expr unary(Unary::Kind kind, Expr x);
Expr binary(Binary::Kind kind, Expr left, Expr right);
Expr operator+(Expr left, Expr right);
Expr operator-(Expr left, Expr right);
Expr operator*(Expr left, Expr right);
Expr operator/(Expr left, Expr right);
Expr operator&(Expr left, Expr right);
Expr operator|(Expr left, Expr right);
Expr operator+(Expr left, double right);
Expr operator-(Expr left, double right);
Expr operator*(Expr left, double right);
Expr operator/(Expr left, double right);
Expr operator-(Expr x);
Expr equal(Expr left, Expr right);
Expr notEqual(Expr left, Expr right);
Expr less(Expr left, Expr right);
Expr lessEqual(Expr left, Expr right);
Expr select(Expr condition, Expr ifTrue, Expr ifFalse);
Expr clamp(Expr x, Expr lowest, Expr highest);
/// A bound outside the dtype's range is its end of the range.
Expr clamp(Expr x, double lowest, double highest);
Expr cast(Expr x, DType dtype);
/// Clamps to an integer type's range, and casts.
Expr saturate(Expr x, DType dtype);

Expr reshape(Expr x, Shape shape);
Expr flatten(Expr x);
/// Inserts axes of extent 1 before `axis`, which may be the rank.
Expr insertAxes(Expr x, std::int64_t axis, std::int64_t count = 1);
Expr removeAxes(Expr x, const Ints& axes);
/// A vector as long as an axis of the tensor, shaped to broadcast with it. `what` names it in the error.
Expr alongAxis(Expr vector, Expr tensor, std::int64_t axis, const char* what);
Expr transpose(Expr x, Ints permutation);
Expr moveAxis(Expr x, std::int64_t from, std::int64_t to);
Expr swapLastAxes(Expr x);
Expr broadcast(Expr x, Shape shape);
/// Every element of every axis, to be edited.
Slice wholeOf(Expr x);
Expr slice(Expr x, std::int64_t axis, Slice::Axis part);
/// As Python reads begin:end:step: negative positions count from the end, and both are clamped.
Slice::Axis pythonSlice(const Dim& extent, const Dim& begin, const Dim& end, std::int64_t step);
/// One position of an axis, which goes.
Expr pick(Expr x, std::int64_t axis, const Dim& position);
Expr reverse(Expr x, std::int64_t axis);
/// With a number, and one axis only.
Expr padAxis(Expr x, std::int64_t axis, const Dim& before, const Dim& after, double value = 0);
Expr concat(const Exprs& parts, std::int64_t axis);
Expr stack(Exprs parts, std::int64_t axis);
Expr take(Expr x, Expr indices, std::int64_t axis);
/// Replaces an axis by two: `count` windows, `stride` apart, of `size` elements, `dilation` apart.
Expr windowsAlong(Expr x, std::int64_t axis, const Dim& count, std::int64_t stride, const Dim& size,
                  std::int64_t dilation = 1);

Expr reduce(Combiner combiner, Expr x, Ints axes, bool keepsAxes = false);
Expr sum(Expr x, Ints axes, bool keepsAxes = false);
Expr mean(Expr x, Ints axes, bool keepsAxes = false);
/// As NumPy's, so either operand may be a vector.
Expr matmul(Expr left, Expr right, bool isRightTransposed = false);

} // namespace irscope::program

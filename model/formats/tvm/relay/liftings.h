#pragma once

#include "model/program/expressions.h"
#include "model/program/lifting.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/sampling.h"
#include "model/program/ops/window.h"

// The meaning of Relay's operators as TVM 0.19 has them. Older files are upgraded before they are lifted.
namespace irscope::relay {

using namespace program;

void addArithmeticLiftings(LiftingColumn& column);
void addReductionLiftings(LiftingColumn& column);
void addShapeLiftings(LiftingColumn& column);
void addIndexingLiftings(LiftingColumn& column);
void addLayerLiftings(LiftingColumn& column);
void addNormalizationLiftings(LiftingColumn& column);
void addImageLiftings(LiftingColumn& column);
void addDetectionLiftings(LiftingColumn& column);
void addQuantizedLiftings(LiftingColumn& column);

/// An attribute that holds a height and a width.
Ints twoSizes(const Call& call, const char* name);
/// From the attributes strides, padding and the named dilation.
Window windowOf(const Call& call, std::size_t rank, std::string_view dilation = "dilation");
/// Changes a kernel that is in the core operator's layout, and has the result's dtype, before it is used.
using KernelFilter = std::function<Expr(Expr kernel)>;
/// These take their layouts and sizes from the call, and compute in the dtype of `data`.
Expr convolution(const Call& call, Expr data, std::size_t rank, const KernelFilter& filter = {});
Expr transposedConvolution(const Call& call, Expr data, std::size_t rank, const KernelFilter& filter = {});
Pool poolOf(const Call& call, std::size_t rank, bool isMax);
Expr pool(const Call& call, Expr data, std::size_t rank, bool isMax);
Expr dense(const Call& call, Expr data, Expr weight);
Expr batchMatmul(const Call& call, Expr left, Expr right);
/// Runs a function of [batch, channels, spatial...] on data in the call's layout.
Expr inChannelsFirst(const Call& call, Expr data, std::size_t rank, const std::function<Expr(Expr)>& function);
/// Times multiplier * 2^(shift - 31), in the dtype of x.
Expr fixedPointMultiply(Expr x, Expr multiplier, Expr shift, Rescale::Rounding rounding = Rescale::HalfUp);

// These are shared with Relax.
/// The inverse of broadcasting.
Expr collapseSum(Expr x, const Shape& shape);
/// `widths` are before and after for one axis, then for the next.
Expr padded(Expr x, const Shape& widths, Pad::Mode mode, Expr value);
Expr filled(Expr value, DType dtype, Shape shape);
/// Of a split into equal sections.
std::int64_t sectionCount(const Call& call);
Combiner combinerOf(const Call& call, const char* name);
/// Broadcasts one tensor of indices for each axis, and joins them as GatherNd takes them.
Expr stackedIndices(Exprs indices);
/// `region` is asked only if the resize crops.
Resize resizeOf(const Call& call, const Shape& sizes, const std::function<std::vector<double>()>& region);
Expr resized(Expr x, Resize resize, DType dtype, bool floorsWholeFactors = true);
/// [batch, coordinate, spatial...], the last axis's coordinate first.
Expr affineGrid(Expr matrices, const Ints& sizes, bool alignsCorners);
/// The first operand, as [batch, count, columns].
Expr boxesOf(const Call& c);
/// Rows of [batch, count] or [batch, count, columns], in the given order.
Expr rowsAt(Expr rows, Expr order);
Expr rowsOrMinusOne(Expr isKept, Expr rows);
/// The kept rows come first, in their order, and -1 fills the rest.
Expr compacted(Expr isKept, Expr rows);

} // namespace irscope::relay

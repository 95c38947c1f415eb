#pragma once

#include "model/program/array.h"

namespace irscope {

/// An element agrees if it is within absolute + relative * |reference|. What is absent follows from the dtype.
struct Tolerance {
    std::optional<double> absolute;
    std::optional<double> relative;
    /// Widens the defaults of floats, for a reference that other kernels computed.
    double slack = 1;
};

/// How far a tensor is from its reference. NaNs agree with each other, and are infinitely far from any number.
struct Distance {
    /// "float32[2] against float32[3]" if the types rule out a comparison. The errors are infinite then.
    QString mismatch;
    std::int64_t count = 0;
    std::int64_t differing = 0; ///< elements beyond the tolerance
    double largestAbsolute = 0;
    double largestRelative = 0; ///< where the reference is not zero
    double cosine = 1;          ///< of the finite elements
    /// The largest error as a share of the reference's largest magnitude, so that nodes can be compared by it.
    double scaled = 0;
    double absoluteTolerance = 0;
    double relativeTolerance = 0;
    bool isTransposed = false; ///< one was NCHW and the other NHWC

    bool agrees() const { return mismatch.isEmpty() && differing == 0; }
};

Distance distanceBetween(const program::Array& actual, const program::Array& reference, const Tolerance& tolerance);
/// The same, but one of the two may be NCHW and the other NHWC.
Distance distanceInAnyLayout(const program::Array& actual, const program::Array& reference, const Tolerance& tolerance);
/// The array with its channels moved last or first so that it has the shape. Null if neither gives that.
program::Array withChannelsMoved(const program::Array& array, const program::Ints& shape);

/// How much a value shows of what went into it.
enum class Sensitivity {
    None,   ///< it is constant, all NaN, or the same for other inputs
    Narrow, ///< a few elements take a few values, as after an argmax or a saturated softmax
    Broad,  ///< many elements do, or a few take graded values
    Full,
};

/// `probe` is the same value in a run on other inputs, or null if there was none.
Sensitivity sensitivityOf(const program::Array& value, const program::Array& probe);
/// Whether it has several elements and all are the same, or no element that is finite.
bool isFeatureless(const program::Array& array);

} // namespace irscope

#pragma once

#include "model/program/operator.h"

// Data is [batch, channels, spatial...].
namespace irscope::program {

enum class Interpolation { Nearest, Linear, Cubic };

/// Coordinates are computed in float32, as compilers do, since the nearest element depends on it. Positions outside the
/// data take its edge. Only Nearest takes integers.
struct Resize {
    /// Where an output lies in the input. The names are ONNX's.
    enum Coordinates { HalfPixel, AlignCorners, Asymmetric, PytorchHalfPixel, TfHalfPixelForNn, TfCropAndResize };
    enum Rounding { Floor, Ceil, HalfAway, HalfDown, HalfUp, HalfEven };

    Shape sizes;
    Interpolation interpolation = Interpolation::Nearest;
    Coordinates coordinates = HalfPixel;
    Rounding rounding = Floor;
    double cubicAlpha = -0.75;
    bool cubicExcludesOutside = false;
    /// For TfCropAndResize: every start, then every end; and the value outside the data.
    std::vector<double> region;
    double extrapolation = 0;

    static constexpr auto kName = "resize";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (data, grid[batch, spatial..., coordinates]). The last axis's coordinate is first, and -1 to 1 spans the data.
struct GridSample {
    enum Padding { Zeros, Border, Reflection };

    Interpolation interpolation = Interpolation::Linear;
    Padding padding = Zeros;
    bool alignsCorners = false;

    static constexpr auto kName = "grid_sample";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (data, boxes[count, 5]), a box being its image, left, top, right and bottom. Each bin of a box is the average or
/// the maximum of bilinear samples.
struct RoiAlign {
    std::int64_t height = 1;
    std::int64_t width = 1;
    double scale = 1;
    std::int64_t samples = 0; ///< along each side of a bin; below 1, one for each element that the bin covers
    bool isMax = false;
    /// Whether whole coordinates are the corners of elements, not their centres. A box may then be smaller than one.
    bool isHalfPixel = false;

    static constexpr auto kName = "roi_align";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program

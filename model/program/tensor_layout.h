#pragma once

#include "model/program/builder.h"

namespace irscope::program {

/// Brings a tensor from one layout to another, such as from "NHWC" to "NCHW8c". A capital is an axis, and a number
/// with a small letter is a block that is split off that axis. An incomplete block is filled with zeros.
/// Throws TypeError.
Expr changeLayout(Expr x, const QString& from, const QString& to);

/// "NCW", "NCHW" or "NCDHW" for the leading axes "NC" and one to three spatial axes.
QString withSpatialAxes(const char* leading, std::size_t spatialRank);

} // namespace irscope::program

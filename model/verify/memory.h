#pragma once

#include "model/program/program.h"

namespace irscope {

/// The bytes that this process may still take: the least of what the system has free, and of what its control groups
/// and its resource limits leave. /proc and /sys are read below `root`.
double availableMemory(const QString& root = {});

/// As an Array holds it. 0 if its shape is not static.
double bytesOf(const program::Type& type);
/// peakBytes(), and the scratch space of the operation that takes most.
double workingBytes(const program::Program& program);

/// Throws Failure with both figures.
void requireMemory(double bytes, std::optional<double> limit);

} // namespace irscope

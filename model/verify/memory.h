#pragma once

#include "model/program/memory_limit.h"
#include "model/program/program.h"

namespace irscope {

/// As an Array holds it. 0 if its shape is not static.
double bytesOf(const program::Type& type);
/// peakBytes(), and the scratch space of the operation that takes most.
double workingBytes(const program::Program& program);

} // namespace irscope

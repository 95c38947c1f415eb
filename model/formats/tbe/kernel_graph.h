#pragma once

#include "model/formats/tbe/kernel.h"
#include "model/graph/graph.h"

namespace irscope::tbe {

Graph graphOfKernel(const Kernel& kernel, Progress& progress);

} // namespace irscope::tbe

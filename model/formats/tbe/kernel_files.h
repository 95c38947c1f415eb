#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Names each output `<kernel name>.info`, shortened if it must be, and drops those that repeat an earlier kernel. A
/// different kernel with an earlier one's name gets a numbered file name and a warning. An export has already done
/// this; do it again after joining the results of several exports for one folder. Outputs that are no kernels stay as
/// they are.
void keepDistinctKernels(ConversionResult& result);

} // namespace irscope

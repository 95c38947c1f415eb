#pragma once

#include "model/core/progress.h"
#include "model/core/tensor.h"

class QIODevice;

namespace irscope {

/// Why the tensor cannot be written as .npy, or empty if it can. Quick.
QString npyRefusal(const Tensor& tensor);

/// Writes NumPy's format 1.0, with the elements bit for bit. Throws Failure.
void writeNpy(const Tensor& tensor, QIODevice& device, Progress& progress);

} // namespace irscope

#pragma once

#include "model/core/source.h"
#include "model/program/array.h"

#include <functional>

class QIODevice;

namespace irscope {

struct NamedArray {
    QString name;
    program::Array array;
    QString refusal; ///< why `array` is null: it holds text or objects
};

/// From a file's first kilobyte.
bool startsLikeNumpyFile(std::string_view head);

/// The arrays of NumPy's .npz, or the one of an .npy, which has no name. Throws Failure.
std::vector<NamedArray> readNumpyFile(const Source& source, Progress& progress);

struct NpzMember {
    QString name;
    Tensor tensor;
};

/// The tensor itself if NumPy has its dtype, and else the same values as float32 or int64. Throws Failure.
Tensor widenedForNumpy(const Tensor& tensor, Progress& progress);

/// Asks for each tensor when its turn comes. Throws Failure.
void writeNpz(std::size_t count, const std::function<NpzMember(std::size_t)>& tensorAt, QIODevice& device,
              Progress& progress);
/// Widens the dtypes that NumPy lacks. Throws Failure.
void writeNpz(std::span<const NamedArray> arrays, QIODevice& device, Progress& progress);

} // namespace irscope

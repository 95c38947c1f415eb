#pragma once

#include "model/core/source.h"
#include "model/program/array.h"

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

/// A dtype that NumPy lacks is written as the next wider one that it has. Throws Failure.
void writeNpz(std::span<const NamedArray> arrays, QIODevice& device, Progress& progress);

} // namespace irscope

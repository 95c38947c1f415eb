#pragma once

#include "model/core/tensor.h"

#include <QStringList>

#include <optional>

namespace irscope {

/// TVM 0.13 to 0.20 gave codes to their small floats that DLPack later used for others, and for bool.
enum class TypeCodes { Dlpack, EarlyTvm };

/// A tensor as TVM serializes it, in IR JSON and in .params alike.
struct TvmTensor {
    Tensor tensor; ///< its byteCount is cut to what is stored
    /// Empty, or why TVM would not load it although the header is whole.
    QString problem;
    /// Where its code and bits have had two meanings: every name of both. Otherwise empty.
    QStringList possibleDtypes;
    /// Set if only the releases with these codes write such a header.
    std::optional<TypeCodes> provenCodes;
};

/// `stored` starts with the tensor and may go on behind it. Decodes the header only. Throws Failure,
/// without a place, if the header is cut short or no tensor's.
TvmTensor readTvmTensor(std::string_view stored, Tensor::Encoding encoding, std::shared_ptr<const void> owner,
                        TypeCodes codes = TypeCodes::Dlpack);

} // namespace irscope

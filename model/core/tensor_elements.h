#pragma once

#include "model/core/progress.h"
#include "model/core/tensor.h"

#include <functional>
#include <optional>
#include <span>

namespace irscope {

/// How the elements of a dtype are stored. "float32x4" is four lanes of "float32".
struct ElementFormat {
    QString scalar;
    std::int64_t lanes = 1;
    int bits = 0; ///< of one lane; 0 if the dtype is not known

    static ElementFormat of(const QString& dtype);
    /// With elements of less than a byte packed. Absent for an unknown dtype, a negative count or an overflow.
    std::optional<std::int64_t> bytesFor(std::int64_t elements) const;
    bool isFloat() const { return scalar.contains(u"float"); }
};

/// Why the tensor's bytes are not what its type needs, or empty if they are.
QString sizeMismatch(const Tensor& tensor);

/// Hands over all of a tensor's bytes, whole elements at a time. Throws Failure on a sizeMismatch().
void readBytes(const Tensor& tensor, Progress& progress, const std::function<void(std::string_view)>& take);

/// The same as numbers. Also throws Failure for a dtype that cannot be decoded.
void readNumbers(const Tensor& tensor, Progress& progress, const std::function<void(std::span<const double>)>& take);

} // namespace irscope

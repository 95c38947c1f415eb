#pragma once

#include "model/core/index.h"
#include "model/core/tensor.h"

#include <optional>

namespace irscope {

struct Extent {
    std::int64_t size = -1; ///< -1 if not a number
    QString symbol;         ///< "n" or "n * 2" for a symbolic size; empty for an unknown one
};

struct ValueType {
    enum class Kind { Tensor, Tuple, Other };

    Kind kind = Kind::Tensor;
    QString dtype;                            ///< empty if unknown
    std::optional<std::vector<Extent>> shape; ///< absent if even the rank is unknown
    std::vector<Index> fields;                ///< a tuple's types, each kNone or lower than the tuple's own index
    /// How a tuple or any other type reads. GraphBuilder writes a tuple's.
    QString description;
    /// How a device stores a tensor, where the file says so: "NC1HWC0[1,2,8,8,16]".
    QString layout;

    static ValueType tensor(const QString& dtype, std::span<const std::int64_t> sizes);
    static ValueType of(const Tensor& constant) { return tensor(constant.dtype, constant.shape); }
    static ValueType other(const QString& description);

    /// "float32[1,3,?,n]", "(float32[2], int32[])".
    QString text() const;
};

} // namespace irscope

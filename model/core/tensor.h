#pragma once

#include <QByteArray>
#include <QString>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace irscope {

/// A constant's elements, left in the file's bytes until someone looks at them.
struct Tensor {
    enum class Encoding { Raw, Base64 };

    QString dtype; ///< "float32", "int8", "bool", "bfloat16"...
    std::vector<std::int64_t> shape;
    Encoding encoding = Encoding::Raw;
    std::string_view stored;           ///< as in the file
    std::shared_ptr<const void> owner; ///< keeps `stored` alive
    std::size_t offset = 0;            ///< where the elements start, in decoded bytes
    std::size_t byteCount = 0;

    /// -1 if an extent is negative or the product overflows.
    std::int64_t elementCount() const;
    /// Little-endian element bytes. Never reads past what is stored, so it may give fewer.
    QByteArray bytes(std::size_t first, std::size_t count) const;
    /// The first elements as text, in row-major order; empty for a dtype that cannot be decoded.
    std::vector<QString> leadingValues(std::size_t count) const;
};

/// Bytes an element takes, or 0 for a dtype that is not known.
std::size_t elementBytes(const QString& dtype);

} // namespace irscope

#pragma once

#include <QMap>
#include <QString>

#include <cstdint>
#include <vector>

namespace irscope::program {

/// The sizes that a user has set.
struct ShapeOverrides {
    QMap<QString, std::vector<std::int64_t>> shapes; ///< by input
    QMap<QString, std::int64_t> dims;

    bool isEmpty() const { return shapes.isEmpty() && dims.isEmpty(); }
    /// "seq_len = 128, data = 1×3×224×224".
    QString text() const;
    bool operator==(const ShapeOverrides&) const = default;
};

/// These read what a user typed: "128", and "1,3,224,224" or "1x3x224x224". They throw Failure.
std::int64_t parseSize(const QString& text);
std::vector<std::int64_t> parseSizes(const QString& text);

} // namespace irscope::program

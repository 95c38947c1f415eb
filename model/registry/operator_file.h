#pragma once

#include "model/registry/attribute_registry.h"

#include <QJsonDocument>
#include <QRegularExpression>

#include <optional>

namespace irscope {

/// An operator file as docs/operators.md describes it. The built-in data has the same format.
struct OperatorFile {
    static constexpr int kFormatVersion = 1;

    struct Entry {
        QStringList names;
        QList<std::pair<QString, QVariant>> cells;
    };

    std::optional<int> priority;
    QList<std::pair<QString, QString>> categoryColors;
    QList<QRegularExpression> kernelPrefixes;
    std::vector<Entry> entries;

    /// A value must suit its column's type if `registry` has the column. Throws Failure.
    static OperatorFile parse(const QJsonDocument& json, const AttributeRegistry& registry);
    static QString placeOfEntry(std::size_t position);
};

} // namespace irscope

#pragma once

#include "model/core/index.h"
#include "model/formats/marvell/layer_table.h"
#include "model/graph/attribute.h"
#include "model/program/ops/window.h"

namespace irscope::marvell {

using Shape = std::vector<std::int64_t>;

/// One kernel of a region, whether TVM's partitioner has matched it or irscope's.
struct Layer {
    struct Input {
        Index value = kNone; ///< in the terms of whoever describes the layer
        QString role;        ///< "kernel", "bias"... for a constant that the kernel names; otherwise empty
        Shape shape;
        QString tupleIndex = QStringLiteral("-1");
    };

    QString name;
    std::vector<Input> inputs;
    QMap<QString, QStringList> attributes;
    /// The func_name without its number; empty for a bare operator.
    QString functionName;
    QStringList warnings;

    void set(const QString& key, const QString& value) { attributes[key] = {value}; }
    void set(const QString& key, const Shape& numbers);
    void setPadding(const program::Window& window);
    /// As TVM's serializer writes an operator's own, whatever they mean. Throws Failure for one that is no list of
    /// scalars.
    void copyAttributes(std::span<const Attribute> own);
    /// Adds the name, and all attributes that follow from the rule, the inputs and the operators' own attributes.
    /// Throws Failure, without a place, for what the format cannot express.
    void complete(const LayerRule& rule, const Shape& result, bool flattens);
};

/// Why the rule's layer cannot have an "input" or a "result" of that shape, or empty.
QString rankProblem(const LayerRule& rule, const Shape& shape, const QString& subject);
/// "[1,8,8,4]".
QString layerShapeText(const Shape& shape);
/// As printf's %.17g, which TVM uses for all reals.
QString realText(double value);

} // namespace irscope::marvell

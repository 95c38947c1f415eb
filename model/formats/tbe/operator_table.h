#pragma once

#include "model/graph/attribute.h"

#include <QStringList>

namespace irscope::tbe {

enum class ParamType { Required, Optional, Dynamic };

/// A dtype and a device format. An empty one is left open.
struct Placement {
    QString dtype;
    QString format; ///< may be "default"
};

/// One of an operator's inputs or outputs. A dynamic one takes any number of tensors.
struct Slot {
    QString name;
    ParamType paramType = ParamType::Required;
    QString shortShapeAxes;
    bool carriesValue = false;
    Placement ascend;
};

struct AttributeSpec {
    QString name;
    QString dtype; ///< one of the 26 attribute types
    AttributeValue defaultValue;
};

/// An entry of resources/tbe/operators.json, which explains the fields.
struct OperatorSpec {
    enum class InScope { Never, First, ElementWise };

    QString name; ///< MindSpore's, such as "ReLU"
    QString type; ///< the kernel's, such as "Relu"
    QString functionName;
    QString pattern;
    bool compilesStatically = false;
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
    std::vector<AttributeSpec> attributes;
    std::vector<std::vector<Placement>> signatures;
    InScope inScope = InScope::Never;
    QStringList followedFormats; ///< empty for any
    bool flattensScopeInputs = false;
    int flattenedInputs = 0;
};

/// Null if the table lacks it.
const OperatorSpec* findOperator(const QString& name);
const OperatorSpec* findOperatorByFunction(const QString& functionName);
/// Whether any signature has it.
bool isListedDtype(const QString& dtype);
/// Cast's dst_type, or -1.
int castCode(const QString& dtype);

/// The slot of each of `count` tensors in a flat list. A dynamic slot takes all that the other slots
/// leave over. The result is shorter than `count` if there are more tensors than places.
std::vector<const Slot*> slotsOfTensors(const std::vector<Slot>& places, std::size_t count);

} // namespace irscope::tbe

#pragma once

#include "model/core/text.h"
#include "model/registry/attribute_registry.h"

#include <memory>

namespace irscope {

/// The columns that code asks for. Each always exists, with the type given here.
namespace column {
inline const QString kDescription = u"description"_s;        ///< QString
inline const QString kCategory = u"category"_s;              ///< QString
inline const QString kColor = u"color"_s;                    ///< QString, "#rrggbb"; overrides the category's
inline const QString kArguments = u"arguments"_s;            ///< QStringList, the operands' roles
inline const QString kWeightOperands = u"weight_operands"_s; ///< QList<int>, positions
inline const QString kKeyAttributes = u"key_attributes"_s;   ///< QStringList, shown on the canvas
} // namespace column

/// Everything that the product knows about operators. An operator is an entry, and a fact is a column.
class OperatorRegistry : public AttributeRegistry {
public:
    static constexpr int kBuiltInPriority = 10;

    /// The built-in data, then the user's operator files, each overriding those before it.
    /// Throws Failure, whose place names the file.
    static std::shared_ptr<const OperatorRegistry> create(const QStringList& operatorFiles = {});

    /// "#rrggbb" for any name, registered or not: its own colour, its category's, or a neutral one.
    QString colorOf(const QString& op) const;
};

} // namespace irscope

#pragma once

#include "model/core/text.h"
#include "model/registry/attribute_registry.h"

#include <QRegularExpression>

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
inline const QString kInputCount = u"input_count"_s;         ///< int, -1 for any
inline const QString kAttributeType = u"attribute_type"_s;   ///< QString
inline const QString kSupportLevel = u"support_level"_s;     ///< int
inline const QString kTypeRelation = u"type_relation"_s;     ///< QString
inline const QString kFusionPattern = u"fusion_pattern"_s;   ///< QString, such as "broadcast"
inline const QString kStateful = u"stateful"_s;              ///< bool
inline const QString kReleases = u"releases"_s;              ///< QString, such as "0.7 to 0.19"
} // namespace column

struct OperatorFile;

/// Everything that the product knows about operators. An operator is an entry, and a fact is a column.
class OperatorRegistry : public AttributeRegistry {
public:
    static constexpr int kBuiltInPriority = 10;

    /// The built-in files, then what `addColumns` sets, then the user's operator files, each overriding those
    /// before it. The catalog's makeOperatorRegistry() gives the product's. Throws Failure, whose place names the file.
    static std::shared_ptr<const OperatorRegistry> create(void (*addColumns)(OperatorRegistry&),
                                                          const QStringList& operatorFiles);

    /// "#rrggbb" for any name, registered or not: its own colour, its category's, or a neutral one.
    /// A compiled kernel has the colour of its first operator.
    QString colorOf(const QString& op) const;
    /// The same for the category; empty if there is none.
    QString categoryOf(const QString& op) const;
    QStringList categories() const { return m_categories.names(); }
    QString colorOfCategory(const QString& category) const;

    /// "nn_conv2d_add_1" for "tvmgen_default_fused_nn_conv2d_add_1". Any other name stays.
    QString shortKernelName(const QString& kernel) const;
    /// The name's own entry, or for a compiled kernel the operator that its name starts with, or kNone.
    Index findOperatorOrKernel(const QString& name) const;

private:
    void load(const QString& path, int defaultPriority, const QString& origin);
    void add(const OperatorFile& file, int priority, const QString& origin);
    void indexKernelSpellings();

    AttributeRegistry m_categories;
    QList<QRegularExpression> m_kernelPrefixes;
    QHash<QString, Index> m_byKernelSpelling;
    qsizetype m_longestName = 0;
};

/// A value of any column, as one line for people.
QString cellText(const QVariant& value);

} // namespace irscope

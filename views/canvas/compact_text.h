#pragma once

#include "views/canvas/absorbed_nodes.h"
#include "views/canvas/scene.h"

namespace irscope {

/// What a compact box says beside its operator.
class CompactText {
public:
    CompactText(const Snapshot& snapshot, const AbsorbedNodes& absorbed);

    /// The layer's name, from its weights or from the file. Empty if it would only repeat the title.
    QString nameOf(const Node& node) const;
    /// The shape of what the node gives, with the dtype if that is not its first operand's.
    QString captionOf(const Node& node);
    QString captionOf(const ModelBlock& block);
    /// The key attributes and those with a default, unless they have it, several to a row.
    void addAttributeRows(const Node& node, std::vector<SceneRow>& rows, const QStringList& differing);
    /// Makes one row of neighbouring weights that read the same, from `first` on.
    static void mergeWeightRows(std::vector<SceneRow>& rows, std::size_t first);

private:
    struct ShownAttribute {
        QString name;
        QString usualValue; ///< empty if it has no default
    };

    const std::vector<ShownAttribute>& attributesShownFor(const QString& op);
    QStringView dtypeOf(Index value) const;
    QStringView dtypeInto(const Node& node) const;
    QString typeText(Index value, QStringView dtypeBefore);

    const Graph& m_graph;
    const OperatorRegistry& m_operators;
    const AbsorbedNodes& m_absorbed;
    QHash<QString, std::vector<ShownAttribute>> m_attributes;
    std::vector<QString> m_typeTexts; ///< by type, without and with the dtype
};

} // namespace irscope

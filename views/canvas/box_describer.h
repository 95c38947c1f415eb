#pragma once

#include "views/canvas/box_metrics.h"
#include "views/canvas/compact_text.h"
#include "views/canvas/scene.h"

namespace irscope {

/// What boxes and frames say, and how large that makes them.
class BoxDescriber {
public:
    BoxDescriber(const Snapshot& snapshot, const AbsorbedNodes& absorbed, bool isCompact);

    /// Sets the style, colour, title and caption.
    void describe(SceneBox& box, bool isCaptured);
    void describeFold(SceneBox& box, const Fold& fold, Index lastNode);
    void describeBlock(SceneBox& box, const ModelBlock& block);
    SceneFrame frameOf(Index holder, Index body);
    static SceneFrame frameOf(const BlockTree& tree, Index block);

    /// `giver` is the weight, or the node that rearranges it for this operand.
    SceneRow weightRow(const Operand& operand, Index weight, Index giver) const;
    SceneRow pickRow(const Operand& operand, Index pick) const;
    /// A compact box leaves out those that are `differing`, which get rows of their own.
    void addAttributeRows(const Node& node, std::vector<SceneRow>& rows, const QStringList& differing);
    /// Its commonest operators, with their counts.
    void addOperatorRows(std::span<const Index> block, std::vector<SceneRow>& rows) const;

    /// All but the edges.
    LayoutInput measure(const Scene& scene, Progress& progress) const;

private:
    struct OperatorLook {
        QRgb color = 0;
        QStringList keyAttributes;
    };

    const OperatorLook& lookOf(const QString& op);
    QRgb colorOf(const Node& node);
    QString captionOf(const Node& node);
    QSizeF sizeOf(const Scene& scene, const SceneBox& box) const;

    const Graph& m_graph;
    const OperatorRegistry& m_operators;
    CompactText m_compact;
    bool m_isCompact;
    SceneFont m_titleFont = SceneFont::title();
    SceneFont m_detailFont = SceneFont::detail();
    QHash<QString, OperatorLook> m_looks;
    std::vector<QString> m_typeTexts;
};

} // namespace irscope

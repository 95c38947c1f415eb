#pragma once

#include "model/analysis/snapshot.h"
#include "model/layout/layout.h"

#include <QRgb>

namespace irscope {

/// Nodes that are drawn as one box. Making them one must make no cycle.
struct Fold {
    std::vector<Index> nodes;
    QString title;
};

struct SceneOptions {
    bool showsWeights = false; ///< as boxes of their own, rather than inside their users
    bool showsAttributes = true;
    std::vector<Fold> folds;
};

struct SceneBox {
    enum class Style : std::uint8_t {
        Operator,
        Structure,
        Input,
        Output,
        Weight,
        Captured, ///< a value of an outer function
        Folded,
    };

    Index node = kNone; ///< the first, if it stands for several
    Index fold = kNone; ///< in SceneOptions::folds
    Style style = Style::Operator;
    bool hasBody = false;
    QRgb color = 0;
    QString title;
    QString caption; ///< its result's type
    Range rows;
};

/// A line inside a box: a folded weight or a key attribute.
struct SceneRow {
    QString name;
    QString value;
    Index weight = kNone;
};

/// One function as boxes and arrows, ready to paint. Made off the GUI thread, then immutable.
struct Scene {
    SnapshotPtr snapshot;
    Index function = kNone;
    std::vector<SceneBox> boxes;
    std::vector<SceneRow> rows;
    std::vector<LayoutEdge> edges;
    std::vector<Index> valueOfEdge;
    Layout layout;
    /// A folded weight has the box of its first user. kNone for a node that is not in this scene.
    std::vector<Index> boxOfNode;

    const Node& nodeOf(Index box) const { return snapshot->graph.nodes[boxes[box].node]; }
    Index cutEdgeCount() const;
};

/// `function` may be kNone, for an empty scene.
Scene buildScene(const SnapshotPtr& snapshot, Index function, const SceneOptions& options, Progress& progress);

} // namespace irscope

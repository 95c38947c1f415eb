#pragma once

#include "model/analysis/blocks.h"
#include "model/analysis/snapshot.h"
#include "model/layout/layout.h"

#include <QColor>
#include <QHash>
#include <QSet>

namespace irscope {

struct Heat;

/// Nodes that are drawn as one box. Making them one must make no cycle.
struct Fold {
    std::vector<Index> nodes;
    QString title;
    Index block = kNone; ///< in the scene's BlockTree, if it is a closed block
};

/// The part of a function that is drawn alone.
struct Focus {
    enum class Kind : std::uint8_t { Everything, Neighbourhood, Upstream, Downstream };

    Kind kind = Kind::Everything;
    Index node = kNone;
    Index depth = 2; ///< of a neighbourhood

    bool operator==(const Focus&) const = default;
};

/// What the user has expanded, collapsed and singled out.
struct Exploration {
    enum class Blocks : std::uint8_t { Never, IfLarge, Always };

    /// Whether the groups, functions and regions that nodes hold are drawn in place.
    bool expandsBodies = false;
    /// The nodes for which the opposite holds.
    QSet<Index> exceptions;
    bool collapsesRepeats = false;
    Focus focus;
    /// When each block is one box. It takes SceneOptions::blocks, and no folds or focus.
    Blocks blocks = Blocks::Never;
    /// This block and those around it are frames instead.
    Index openBlock = kNone;
    /// For a caller that does not have the blocks yet: the block of this node opens instead.
    Index nodeToShow = kNone;

    bool expands(Index node) const { return expandsBodies != exceptions.contains(node); }
    bool operator==(const Exploration&) const = default;
};

struct SceneOptions {
    bool showsWeights = false; ///< as boxes of their own, rather than inside their users
    bool showsAttributes = true;
    /// Boxes have names and no defaults, captions are shapes, and AbsorbedNodes have no box.
    bool isCompact = false;
    BlockTreePtr blocks; ///< may be null
    std::vector<Fold> folds;
    bool isLeftToRight = false;
    /// Gives a button to each box that could be expanded.
    bool offersExpansion = false;
    Exploration exploration;
    /// By node, for a row in its box.
    QHash<Index, QString> times;
    /// By node: the names and values in which it differs from its partner. These rows always show, and stand out.
    /// Such a node is never absorbed, even without a row.
    QHash<Index, QList<std::pair<QString, QString>>> differences;
    /// If there are any, the function's other nodes are left out.
    std::vector<Index> onlyNodes;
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
        Block,
    };

    Index node = kNone;  ///< the first, if it stands for several
    Index fold = kNone;  ///< in Scene::folds
    Index frame = kNone; ///< the innermost around it
    Style style = Style::Operator;
    bool hasBody = false;
    bool canExpand = false;
    QRgb color = 0;
    QString title;
    QString caption; ///< its result's type
    Range rows;
    QString note; ///< at the right of the title: a layer's name, or a block's figures
};

/// A line inside a box: a folded weight or a key attribute.
struct SceneRow {
    QString name;
    QString value;
    Index weight = kNone;
    bool differs = false;
};

/// An expanded body or an open block. A call gives way to its frame, and edges run through to the operators inside. Any
/// other holder, such as an `if`, keeps its box, which the outputs of its frames feed.
struct SceneFrame {
    Index node = kNone;  ///< the holder, or a block's first node
    Index block = kNone; ///< in Scene::blocks
    Index parent = kNone;
    QRgb color = 0;
    QString title;
};

/// One function as boxes and arrows, ready to paint. Made off the GUI thread, then immutable.
struct Scene {
    SnapshotPtr snapshot;
    Index function = kNone;
    bool isLeftToRight = false;
    BlockTreePtr blocks; ///< those of the options
    bool showsBlocks = false;
    std::vector<SceneBox> boxes;
    std::vector<SceneRow> rows;
    std::vector<SceneFrame> frames; ///< each after its parent
    std::vector<Fold> folds;        ///< those of the options, then the blocks and repeats
    std::vector<LayoutEdge> edges;
    std::vector<Index> valueOfEdge;
    Layout layout;
    /// A folded weight has the box of its first user, and a node of a function that is expanded twice has its
    /// first box. kNone for a node that is not in this scene, or is a frame.
    std::vector<Index> boxOfNode;
    QHash<Index, Index> frameOfNode; ///< an expanded holder's first
    /// Nodes that were to be expanded, but nest too deep or would add too many boxes.
    Index refusedExpansions = 0;
    QHash<Index, QString> times; ///< those of the options
    /// For a picture, which then has these colours and their legend. May be null.
    std::shared_ptr<const Heat> heat;
    /// Colour is kept for the differences, so inputs and outputs have none.
    bool isCompared = false;

    const Node& nodeOf(Index box) const { return snapshot->graph.nodes[boxes[box].node]; }
    /// False where a function is drawn again.
    bool isFirstBox(Index box) const { return boxOfNode[boxes[box].node] == box; }
    /// Its node's id, with the frame's number unless it is the node's first box.
    QString idOf(Index box) const;
    /// kNone unless the box is a closed block.
    Index blockOf(Index box) const { return boxes[box].fold == kNone ? kNone : folds[boxes[box].fold].block; }
    /// kNone unless the block is open.
    Index frameOfBlock(Index block) const;
    Index cutEdgeCount() const;
    /// Empty for a folded box, and one without a time.
    QString timeOf(Index box) const;
    /// Invalid if the box has its own colour.
    QColor heatOf(Index box) const;
    /// As if the picture ran top-down. Its own inverse.
    QPointF upright(QPointF point) const { return isLeftToRight ? point.transposed() : point; }
    QRectF upright(const QRectF& rect) const { return {upright(rect.topLeft()), upright(rect.bottomRight())}; }
};

/// The block to open so that the node shows. A weight shows in its first user.
Index blockShowing(const Graph& graph, const BlockTree& blocks, Index node);

/// `function` may be kNone, for an empty scene.
Scene buildScene(const SnapshotPtr& snapshot, Index function, const SceneOptions& options, Progress& progress);

} // namespace irscope

#pragma once

#include <QColor>
#include <QString>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace irscope {

struct Heat;

struct NodeFigure {
    std::size_t node = 0;
    std::optional<double> figure; ///< not negative
};

/// What it takes to colour again when blocks stand for their nodes.
struct HeatSource {
    std::vector<NodeFigure> figures;
    /// Whether a block has the sum of its nodes' figures, rather than the largest.
    bool addsUp = false;
    std::function<Heat(const std::vector<NodeFigure>&)> scale;
};

/// Colours that show one figure for each node, and what they mean.
struct Heat {
    /// A colour that is not on the scale, or without a colour a remark.
    struct Key {
        QColor color;
        QString meaning;
    };

    QString title;
    /// The ends of the scale. Empty if no node is on it.
    QString low, high;
    std::vector<Key> keys;
    /// By node. An invalid colour leaves the node its own, and an empty list colours nothing.
    std::vector<QColor> colors;
    /// Without it, blocks get no colour.
    std::shared_ptr<const HeatSource> source;
};

constexpr QRgb kUnknownHeat = 0x8a8a8a;

/// From blue for 0 to red for 1.
QColor heatColor(double share);

/// Colours the source's figures, and keeps it.
Heat heatFrom(HeatSource source);

/// What to call the figures that a logarithmic scale has no place for.
struct OffScaleMeanings {
    QString zero, infinite, absent;
};

/// Its scale runs over whole powers of ten.
Heat logarithmicHeat(const QString& title, std::size_t nodeCount, const std::vector<NodeFigure>& figures,
                     const OffScaleMeanings& meanings);

} // namespace irscope

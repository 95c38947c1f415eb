#pragma once

#include <QFont>
#include <QFontMetricsF>

#include <array>

namespace irscope {

/// Sizes in scene units, shared by the code that measures boxes and the code that paints them.
namespace metrics {
constexpr double kTitleHeight = 26;
constexpr double kRowHeight = 15;
constexpr double kRowsPadding = 3;
constexpr double kSidePadding = 10;
constexpr double kColumnGap = 14;
constexpr double kBodyMarkWidth = 20;
/// How far the card behind a folded box shows, and the room for a block's bar.
constexpr double kStackDepth = 4;
constexpr double kLeastWidth = 64;
constexpr double kCornerRadius = 5;
/// Around the whole picture.
constexpr double kMargin = 28;

/// Where a box or a frame has the button that expands or collapses it.
inline QRectF buttonOf(const QRectF& rect)
{
    return {rect.right() - kTitleHeight, rect.top(), kTitleHeight, kTitleHeight};
}
} // namespace metrics

/// A font that scales evenly, with widths quick enough to measure 100,000 labels.
class SceneFont {
public:
    static SceneFont title();
    static SceneFont detail();

    const QFont& font() const { return m_font; }
    double width(const QString& text) const;
    /// From the middle of a line down to its baseline.
    double baselineOffset() const { return m_metrics.capHeight() / 2; }

private:
    SceneFont(int pixelSize, QFont::Weight weight);

    QFont m_font;
    QFontMetricsF m_metrics;
    mutable std::array<int, 256> m_latinWidths{};
};

} // namespace irscope

#include "views/canvas/box_metrics.h"

#include "model/analysis/inferred_types.h"

namespace irscope {
namespace {

QFont scalableFont(int pixelSize, QFont::Weight weight)
{
    QFont font;
    font.setPixelSize(pixelSize);
    font.setWeight(weight);
    font.setKerning(false);
    font.setHintingPreference(QFont::PreferNoHinting);
    return font;
}

} // namespace

SceneFont::SceneFont(int pixelSize, QFont::Weight weight)
    : m_font(scalableFont(pixelSize, weight))
    , m_metrics(m_font)
{
}

SceneFont SceneFont::title()
{
    return {13, QFont::Normal};
}

SceneFont SceneFont::detail()
{
    return {11, QFont::Normal};
}

double SceneFont::width(const QString& text) const
{
    // Qt measures in whole 64ths, which are quicker to add up.
    constexpr double kStepsPerUnit = 64;
    std::int64_t total = 0;
    for (const QChar character : text) {
        // Every label of an untyped model has the mark, so it takes the slot of NUL, which none has.
        const std::size_t slot = character == kInferredMark ? 0 : character.unicode();
        if (slot >= m_latinWidths.size())
            return m_metrics.horizontalAdvance(text);
        int& known = m_latinWidths[slot];
        if (known == 0)
            known = qRound(m_metrics.horizontalAdvance(QString(character)) * kStepsPerUnit);
        total += known;
    }
    return static_cast<double>(total) / kStepsPerUnit;
}

} // namespace irscope

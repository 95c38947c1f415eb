#include "app/window/compare_tab.h"

#include "model/catalog/common_release.h"
#include "model/core/text.h"

namespace irscope {
namespace {

const QString kComparing = u"compare the files"_s;
const QString kDrawing = u"draw the graphs"_s;

} // namespace

CompareTab::CompareTab(const Preferences& preferences, const QString& beforePath, const SnapshotPtr& before,
                       const QString& afterPath, ReadFile after)
    : m_preferences(preferences)
    , m_paths{beforePath, afterPath}
    , m_view(new CompareView)
{
    setContent(m_view);
    m_view->setEnabled(false);
    connect(m_view, &CompareView::scenesRequested, this, &CompareTab::draw);
    connect(m_view, &CompareView::swapRequested, this, &CompareTab::swapSides);
    connect(&preferences, &Preferences::sceneOptionsChanged, this, &CompareTab::draw);
    jobs().start(
        kComparing,
        [before, after = std::move(after)](Progress& progress) {
            return compareInCommonRelease(
                before, takeSnapshot(after.document, before->operators, after.notes, progress), progress);
        },
        [this](Comparison comparison) { present(std::move(comparison)); });
}

BothSides<QString> CompareTab::names() const
{
    constexpr int kMostFolders = 3;
    for (int parts = 1; parts <= 1 + kMostFolders; ++parts) {
        BothSides<QString> tails{m_paths[0].section(u'/', -parts), m_paths[1].section(u'/', -parts)};
        if (tails[0] != tails[1])
            return tails;
    }
    return {m_paths[0].section(u'/', -1), m_paths[1].section(u'/', -1)};
}

QString CompareTab::title() const
{
    return names()[0] + u" ↔ "_s + names()[1];
}

void CompareTab::present(Comparison comparison)
{
    m_view->setEnabled(true);
    comparison.after = Jobs::freedInBackground(comparison.after);
    comparison.diff = Jobs::freedInBackground(comparison.diff);
    m_view->setComparison(std::move(comparison), names());
    if (isVisible())
        setFocus();
    Q_EMIT stateChanged();
}

void CompareTab::draw()
{
    if (!m_view->comparison().diff)
        return;
    jobs().start(
        kDrawing,
        [comparison = m_view->comparison(), request = m_view->request(), options = m_preferences.sceneOptions()](
            Progress& progress) { return drawComparison(comparison, request, options, progress); },
        [this](BothSides<CompareSide> sides) {
            for (CompareSide& side : sides)
                side.scene = Jobs::freedInBackground(side.scene);
            m_view->setScenes(std::move(sides));
        });
}

void CompareTab::swapSides()
{
    jobs().start(
        kComparing,
        [old = m_view->comparison()](Progress& progress) {
            return compareInCommonRelease(old.after, old.before, progress);
        },
        [this](Comparison comparison) {
            std::swap(m_paths[0], m_paths[1]);
            present(std::move(comparison));
        });
}

} // namespace irscope

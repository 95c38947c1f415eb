#include "app/window/compare_tab.h"

#include "app/actions/run.h"
#include "app/actions/verify.h"
#include "app/window/analysis_panels.h"
#include "app/window/input_files.h"
#include "model/catalog/common_release.h"
#include "model/core/text.h"
#include "views/compare/compare_search.h"
#include "views/panels/verdict_bar.h"
#include "views/run_heat.h"

namespace irscope {
namespace {

const QString kComparing = u"compare the files"_s;
const QString kDrawing = u"draw the graphs"_s;
const QString kVerifying = u"verify the models"_s;

} // namespace

void answerRequests(CompareView& view, Jobs& jobs)
{
    answerFactRequests(*view.inspector(), jobs, u"count the compared model's cost"_s);
    QObject::connect(view.search(), &CompareSearch::searchRequested, &view, [&view, &jobs](const QString& text) {
        jobs.start(
            u"search both graphs"_s,
            [text, comparison = view.comparison()](Progress& progress) {
                return findInBoth(comparison, text, progress);
            },
            [&view](CompareMatches matches) { view.search()->setMatches(std::move(matches)); });
    });
}

void drawInBackground(CompareView& view, const SceneOptions& options, Jobs& jobs, const QString& job)
{
    if (!view.comparison().diff)
        return;
    jobs.start(
        job,
        [comparison = view.comparison(), request = view.request(), options](Progress& progress) {
            return drawComparison(comparison, request, options, progress);
        },
        [&view](BothSides<CompareSide> sides) {
            for (CompareSide& side : sides)
                side.scene = Jobs::freedInBackground(side.scene);
            view.setScenes(std::move(sides));
        });
}

CompareView* comparisonOnShow(const Tab* tab)
{
    auto* view = tab ? tab->findChild<CompareView*>() : nullptr;
    return view && view->isVisibleTo(tab) && view->isEnabled() ? view : nullptr;
}

CompareTab::CompareTab(const Preferences& preferences, const QString& beforePath, const SnapshotPtr& before,
                       const QString& afterPath, ReadFile after)
    : m_preferences(preferences)
    , m_paths{beforePath, afterPath}
    , m_view(new CompareView)
{
    setContent(m_view);
    m_view->setEnabled(false);
    answerRequests(*m_view, jobs());
    connect(m_view, &CompareView::scenesRequested, this, &CompareTab::draw);
    connect(m_view, &CompareView::swapRequested, this, &CompareTab::swapSides);
    connect(&preferences, &Preferences::sceneOptionsChanged, this, &CompareTab::draw);
    jobs().start(
        kComparing,
        [before, after = std::move(after)](Progress& progress) {
            return compareInCommonRelease(withoutOverrides(before, progress),
                                          takeSnapshot(after.document, before->operators, after.notes, progress),
                                          progress);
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
    m_verification = nullptr;
    comparison.after = Jobs::freedInBackground(comparison.after);
    comparison.diff = Jobs::freedInBackground(comparison.diff);
    m_view->setComparison(std::move(comparison), names());
    if (const QString reason = whyNotRunnable(); reason.isEmpty())
        runOn(m_inputPaths);
    else
        m_view->verdictBar()->showUnverified(reason);
    if (isVisible())
        setFocus();
    Q_EMIT stateChanged();
}

QString CompareTab::whyNotRunnable() const
{
    const Comparison& comparison = m_view->comparison();
    if (!comparison.diff)
        return u"the files are not compared yet"_s;
    const QString reason = unrunnableReason(*comparison.before->document);
    return reason.isEmpty() ? unrunnableReason(*comparison.after->document) : reason;
}

bool CompareTab::isVerifying()
{
    return jobs().isRunning(kVerifying);
}

void CompareTab::runOn(const QStringList& inputPaths)
{
    using Verified = std::pair<Verification, BothSides<Heat>>;
    m_inputPaths = inputPaths;
    m_verification = nullptr;
    m_view->forgetVerification();
    m_view->verdictBar()->showWaiting();
    jobs().start(
        kVerifying,
        [inputPaths, comparison = m_view->comparison(), both = names()](Progress& progress) {
            const VerifyOptions options{.run = {readInputFiles(inputPaths, comparison.before->graph, progress)},
                                        .nameA = printable(both[0]),
                                        .nameB = printable(both[1])};
            Verified verified(verifyComparison(comparison, options, progress), BothSides<Heat>());
            if (!verified.first.nodes.empty())
                verified.second = errorHeats(verified.first);
            return verified;
        },
        [this](Verified verified) {
            m_verification = Jobs::freedInBackground(std::make_shared<const Verification>(std::move(verified.first)));
            m_view->setVerification(*m_verification, std::move(verified.second));
        });
}

void CompareTab::showFailure(const QString& job, const Diagnostic& cause)
{
    if (job != kVerifying)
        return Tab::showFailure(job, cause);
    m_view->verdictBar()->showUnverified(cause.text());
    m_view->verdictBar()->offer(u"Verify"_s, [this] { runOn(m_inputPaths); });
}

void CompareTab::draw()
{
    drawInBackground(*m_view, m_preferences.sceneOptions(), jobs(), kDrawing);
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

#include "app/window/module_browser.h"

#include "app/actions/pass_search.h"
#include "app/window/batch_tab.h"
#include "app/window/compare_tab.h"
#include "app/window/document_tab.h"
#include "model/catalog/common_release.h"
#include "model/core/text.h"
#include "views/compare/compare_view.h"
#include "views/modules/modules_panel.h"
#include "views/panels/navigator.h"
#include "views/panels/rich_text.h"
#include "views/panels/verdict_bar.h"
#include "views/run_heat.h"
#include "views/workspace.h"

#include <QApplication>
#include <QBoxLayout>
#include <QFileInfo>
#include <QToolButton>

namespace irscope {
namespace {

const QString kComparingDumps = u"compare the dumps"_s;
const QString kDrawingDumps = u"draw the dumps"_s;
const QString kVerifyingDumps = u"verify the dumps"_s;
const QString kSearchingPasses = u"find where the results change"_s;
/// The others go to the tooltip.
constexpr qsizetype kMostOutcomeSentences = 3;

Severity severityOfSearch(Verification::Verdict verdict)
{
    return verdict == Verification::Verdict::Differ  ? Severity::Error
           : verdict == Verification::Verdict::Agree ? Severity::Note
                                                     : Severity::Warning;
}

} // namespace

ModuleBrowser::ModuleBrowser(DocumentTab& tab, Preferences& preferences, QWidget* graphPage)
    : m_tab(tab)
    , m_preferences(preferences)
{
    addWidget(graphPage);
    connect(&tab.document(), &Document::snapshotChanged, this, &ModuleBrowser::followDocument);
    connect(&tab.document(), &Document::reviewChanged, this, [this] {
        if (m_tab.document().review())
            showGraph();
    });
    connect(&preferences, &Preferences::sceneOptionsChanged, this, &ModuleBrowser::drawDiff);
    const auto noteEnd = [this](const QString& job) {
        if (m_panel && job == Document::kOpeningModule)
            m_panel->setCurrent(m_tab.document().origin().module);
        else if (m_panel && job == kSearchingPasses)
            m_panel->showOutcome({}, {});
        else if (job == kVerifyingDumps)
            m_diff->verdictBar()->hide();
        else if (job == kComparingDumps)
            turnTo(false);
    };
    connect(&tab.jobs(), &Jobs::cancelled, this, noteEnd);
    // A dump that cannot be opened stays current, or the keys could not get past it.
    connect(&tab.jobs(), &Jobs::failed, this, [noteEnd](const QString& job) {
        if (job != Document::kOpeningModule)
            noteEnd(job);
    });
}

CompareView* ModuleBrowser::diffOnShow() const
{
    return m_diffPage && currentWidget() == m_diffPage ? m_diff : nullptr;
}

void ModuleBrowser::showGraph()
{
    if (m_panel && m_panel->wantsDiff()) {
        m_panel->setWantsDiff(false);
        chooseView();
    }
}

void ModuleBrowser::followDocument()
{
    const ModuleOrigin& origin = m_tab.document().origin();
    if (m_panel && m_panel->collection() != origin.collection) {
        m_tab.jobs().drop(kSearchingPasses);
        showGraph();
        delete std::exchange(m_panel, nullptr);
    }
    if (!origin.collection)
        return;
    if (!m_panel)
        makePanel();
    m_panel->setCurrent(origin.module);
    chooseView();
}

void ModuleBrowser::makePanel()
{
    using modules::ModulesPanel;
    m_panel = new ModulesPanel(m_tab.document().origin().collection);
    connect(m_panel, &ModulesPanel::moduleChosen, this, &ModuleBrowser::choose);
    connect(m_panel, &ModulesPanel::viewChosen, this, [this] {
        m_hasChosenView = true;
        chooseView();
    });
    connect(m_panel, &ModulesPanel::searchRequested, this, &ModuleBrowser::search);
    connect(m_panel, &ModulesPanel::upgradeRequested, this, [this] {
        const ModuleOrigin& origin = m_tab.document().origin();
        const QString workloads = origin.collection->files.front();
        Q_EMIT m_tab.tabCreated(new BatchTab(m_preferences, {QFileInfo::exists(workloads) ? workloads : origin.path}));
    });
    turnTo(false);
    m_tab.workspace()->keepLeftPane();
    if (m_panel->collection()->modules.size() > 1 && m_tab.isVisible())
        m_panel->setFocus();
}

void ModuleBrowser::choose(Index module)
{
    Document& document = m_tab.document();
    if (module != document.origin().module && !m_tab.confirmClose([this, module] { choose(module); }))
        return m_panel->setCurrent(document.origin().module);
    if (!m_hasChosenView)
        m_panel->setWantsDiff(true);
    if (module != document.origin().module)
        return document.openModule(module);
    m_tab.jobs().drop(Document::kOpeningModule);
    if (m_panel->wantsDiff() && !diffOnShow())
        chooseView();
}

void ModuleBrowser::chooseView()
{
    for (const QString& job : {kComparingDumps, kDrawingDumps, kVerifyingDumps})
        m_tab.jobs().drop(job);
    const ModuleOrigin& origin = m_tab.document().origin();
    const Index baseline = m_panel->wantsDiff() ? origin.collection->modules[origin.module].step.baseline : kNone;
    if (baseline == kNone)
        return turnTo(false);
    m_tab.jobs().start(
        kComparingDumps,
        [origin, baseline, shown = m_tab.document().snapshot()](Progress& progress) {
            const auto open = [&](Index dump, Index other) {
                const ModuleRequest request{.wanted = dump, .listed = origin.collection, .comparedWith = other};
                return openFile(origin.path, shown->operators, progress, {.modules = request});
            };
            const bool isAfterFunction = !origin.collection->modules[baseline].step.scope.isEmpty();
            return compareInCommonRelease(
                open(baseline, origin.module),
                isAfterFunction ? open(origin.module, baseline) : withoutOverrides(shown, progress), progress);
        },
        [this, baseline, after = origin.module](Comparison comparison) {
            present(std::move(comparison), baseline, after);
        });
}

void ModuleBrowser::turnTo(bool showsDiff)
{
    if (!m_panel)
        return;
    QWidget* focused = m_panel->isAncestorOf(QApplication::focusWidget()) ? QApplication::focusWidget() : nullptr;
    Navigator* navigator = m_tab.workspace()->navigator();
    if (m_panel->parentWidget() == (showsDiff ? static_cast<QWidget*>(m_diffPage) : navigator))
        return;
    const int width = m_panel->width();
    if (showsDiff) {
        m_diffPage->insertWidget(0, m_panel);
        m_diffPage->setStretchFactor(1, 1);
        m_diffPage->setSizes({width, this->width() - width});
    } else {
        static_cast<QBoxLayout*>(navigator->layout())->insertWidget(0, m_panel, 4);
    }
    setCurrentIndex(showsDiff);
    m_tab.setFocusProxy(showsDiff ? static_cast<QWidget*>(m_diff) : m_tab.workspace());
    m_panel->show();
    m_panel->setCurrent(m_tab.document().origin().module);
    if (focused)
        focused->setFocus();
    Q_EMIT m_tab.stateChanged();
}

void ModuleBrowser::present(Comparison comparison, Index before, Index after)
{
    if (!m_diff) {
        m_diff = new CompareView;
        m_diff->findChild<QToolButton*>(u"Swap"_s)->hide(); // passes run one way
        m_diffPage = new QSplitter;
        m_diffPage->setChildrenCollapsible(false);
        m_diffPage->addWidget(m_diff);
        addWidget(m_diffPage);
        connect(m_diff, &CompareView::scenesRequested, this, &ModuleBrowser::drawDiff);
        answerRequests(*m_diff, m_tab.jobs());
    }
    turnTo(true);
    comparison.before = Jobs::freedInBackground(comparison.before);
    comparison.after = Jobs::freedInBackground(comparison.after);
    comparison.diff = Jobs::freedInBackground(comparison.diff);
    const auto nameOf = [this](Index dump) {
        return u"dump %1, %2"_s.arg(dump).arg(m_panel->collection()->modules[dump].name);
    };
    m_diff->setComparison(comparison, {nameOf(before), nameOf(after)});
    if (comparison.diff->isEmpty() || !m_tab.whyNotRunnable().isEmpty())
        return;
    using Verified = std::pair<Verification, BothSides<Heat>>;
    m_diff->verdictBar()->showWaiting();
    m_tab.jobs().start(
        kVerifyingDumps,
        [comparison, before, after](Progress& progress) {
            const VerifyOptions options{.nameA = u"dump %1"_s.arg(before), .nameB = u"dump %1"_s.arg(after)};
            Verified verified(verifyDumps(comparison, options, progress), BothSides<Heat>());
            if (!verified.first.nodes.empty())
                verified.second = errorHeats(verified.first);
            return verified;
        },
        [this](Verified verified) { m_diff->setVerification(verified.first, std::move(verified.second)); });
}

void ModuleBrowser::drawDiff()
{
    if (diffOnShow())
        drawInBackground(*m_diff, m_preferences.sceneOptions(), m_tab.jobs(), kDrawingDumps);
}

void ModuleBrowser::search()
{
    m_panel->showOutcome({}, u"Running the dumps…"_s);
    m_tab.jobs().start(
        kSearchingPasses,
        [log = m_tab.document().origin(), operators = m_tab.document().snapshot()->operators](Progress& progress) {
            return findFirstChangeOfResults(log, {}, operators, {}, progress);
        },
        [this](const PassSearch& found) {
            using Verdict = Verification::Verdict;
            QStringList lines{sentence(found.text)};
            QStringList details;
            QHash<Index, Severity> outcomes;
            for (const PassSearch::Step& step : found.steps) {
                outcomes.insert(step.after, severityOfSearch(step.verdict));
                if (step.verdict != Verdict::Agree)
                    details << u"%1 → %2: %3"_s.arg(step.before).arg(step.after).arg(elided(step.text, 300));
            }
            if (outcomes.values().contains(Severity::Warning))
                lines << u"The list shows ? where it cannot tell."_s;
            for (const Diagnostic& note : found.notes) {
                const bool isShown = note.severity != Severity::Note && lines.size() < kMostOutcomeSentences;
                (isShown ? lines : details) << sentence(note.text());
            }
            m_panel->markSearched(std::move(outcomes));
            m_panel->showOutcome(severityOfSearch(found.verdict), lines.join(u' '), lines + details.mid(0, 20));
            if (found.verdict == Verdict::Differ) {
                m_panel->setWantsDiff(true);
                choose(found.steps.back().after);
            }
        });
}

} // namespace irscope

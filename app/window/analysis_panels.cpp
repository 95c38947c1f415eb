#include "app/window/analysis_panels.h"

#include "app/actions/save.h"
#include "app/window/file_dialogs.h"
#include "app/window/tab.h"
#include "model/catalog/catalog.h"
#include "model/core/text.h"
#include "views/canvas/heat_legend.h"
#include "views/panels/message_bar.h"
#include "views/panels/support_panel.h"
#include "views/panels/totals_panel.h"
#include "views/panels/weights_panel.h"
#include "views/workspace.h"

#include <QDir>

#include <variant>

namespace irscope {
namespace {

const QString kCounting = u"count the totals"_s;
const QString kMeasuring = u"read the tensor"_s;
const QString kForecasting = u"forecast Marvell's support"_s;

} // namespace

AnalysisPanels::AnalysisPanels(Tab& tab, Workspace& workspace)
    : QObject(&tab)
    , m_tab(tab)
    , m_workspace(workspace)
    , m_totals(new TotalsPanel)
    , m_weights(new WeightsPanel)
{
    workspace.addPanel(m_totals, u"Totals"_s);
    workspace.addPanel(m_weights, u"Weights"_s);
    connect(m_totals, &TotalsPanel::tableRequested, this, &AnalysisPanels::countTotals);
    connect(m_totals, &TotalsPanel::nodeChosen, &workspace, &Workspace::showNode);
    connect(m_totals, &TotalsPanel::heatChanged, this,
            [this](const Heat& heat) { m_workspace.legend()->setHeat(m_totals, heat); });
    connect(m_weights, &WeightsPanel::statisticsRequested, this, &AnalysisPanels::measureTensor);
    connect(m_weights, &WeightsPanel::exportRequested, this, &AnalysisPanels::exportTensor);
    connect(m_weights, &WeightsPanel::nodeChosen, &workspace, &Workspace::showNode);
    connect(&workspace, &Workspace::nodeSelected, m_weights, &WeightsPanel::showNode);
}

void AnalysisPanels::setSnapshot(const SnapshotPtr& snapshot)
{
    m_snapshot = snapshot;
    m_tab.jobs().drop(kCounting);
    m_tab.jobs().drop(kMeasuring);
    m_totals->setTable({});
    m_weights->setSnapshot(snapshot);
    if (m_support)
        forecastSupport();
}

void AnalysisPanels::showTotals()
{
    m_workspace.showPanel(m_totals);
}

void AnalysisPanels::showWeights()
{
    m_workspace.showPanel(m_weights);
}

void AnalysisPanels::countTotals()
{
    m_tab.jobs().start(
        kCounting, [snapshot = m_snapshot](Progress& progress) { return totalsTable(snapshot, progress); },
        [this](TotalsTable table) { m_totals->setTable(std::move(table)); });
}

void AnalysisPanels::measureTensor()
{
    // A tensor that cannot be read is a fact to show in its place, and no failure of the tab's.
    using Outcome = std::variant<TensorStatistics, Diagnostic>;
    m_tab.jobs().start(
        kMeasuring,
        [tensor = m_weights->tensor()](Progress& progress) -> Outcome {
            try {
                return statisticsOf(*tensor, progress);
            } catch (const Failure& failure) {
                return failure.diagnostic();
            }
        },
        [this](const Outcome& outcome) {
            if (const auto* statistics = std::get_if<TensorStatistics>(&outcome))
                m_weights->setStatistics(*statistics);
            else
                m_weights->setFailure(std::get<Diagnostic>(outcome));
        });
}

void AnalysisPanels::exportTensor()
{
    const QString name = m_weights->tensorName().replace(u'/', u'_') + u".npy"_s;
    chooseOutput(&m_tab, u"Export Tensor"_s, name, {u"NumPy array (*.npy)"_s},
                 [this, tensor = m_weights->tensor()](const QString& path) {
                     m_tab.jobs().start(
                         u"export "_s + QFileInfo(path).fileName(),
                         [tensor, path, sources = m_tab.sourceFiles()](Progress& progress) {
                             saveTensor(*tensor, path, {Existing::Replace, sources}, progress);
                             return path;
                         },
                         [this](const QString& saved) {
                             m_tab.messages()->showMessage(Severity::Note, u"Exported."_s,
                                                           QDir::toNativeSeparators(saved));
                         });
                 });
}

void AnalysisPanels::toggleSupport()
{
    if (m_support) {
        m_tab.jobs().drop(kForecasting);
        m_workspace.removePanel(m_support);
        m_workspace.canvas()->setBadges({});
        delete std::exchange(m_support, nullptr);
        return;
    }
    m_support = new SupportPanel;
    connect(m_support, &SupportPanel::nodeChosen, &m_workspace, &Workspace::showNode);
    m_workspace.showPanel(m_support, u"Marvell forecast"_s);
    forecastSupport();
}

void AnalysisPanels::forecastSupport()
{
    m_support->setTable({});
    m_tab.jobs().start(
        kForecasting,
        [snapshot = m_snapshot](Progress& progress) { return supportTable(marvellAccelerator(), *snapshot, progress); },
        [this](SupportTable table) {
            m_workspace.canvas()->setBadges(std::move(table.badges));
            m_support->setTable(std::move(table));
        });
}

} // namespace irscope

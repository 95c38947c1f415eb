#include "app/window/analysis_panels.h"

#include "app/actions/export_weights.h"
#include "app/window/file_dialogs.h"
#include "app/window/tab.h"
#include "model/catalog/catalog.h"
#include "model/core/text.h"
#include "views/canvas/heat_legend.h"
#include "views/panels/inspector.h"
#include "views/panels/inspector_pages.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"
#include "views/panels/support_panel.h"
#include "views/panels/tensor_view.h"
#include "views/panels/totals_panel.h"
#include "views/panels/weights_panel.h"
#include "views/workspace.h"

#include <QDir>

#include <variant>

namespace irscope {
namespace {

const QString kCounting = u"count the totals"_s;
const QString kReadingWeights = u"read the weights"_s;
const QString kMeasuring = u"read the tensor"_s;
const QString kForecasting = u"forecast Marvell's support"_s;

} // namespace

void answerFactRequests(Inspector& inspector, Jobs& jobs, const QString& job)
{
    using FactsPtr = std::shared_ptr<const InspectorFacts>;
    QObject::connect(&inspector, &Inspector::factsRequested, &inspector,
                     [&inspector, &jobs, job](const SnapshotPtr& snapshot) {
                         jobs.start(
                             job,
                             [snapshot](Progress& progress) {
                                 return Jobs::freedInBackground(
                                     std::make_shared<const InspectorFacts>(inspectorFactsOf(snapshot, progress)));
                             },
                             [&inspector](const FactsPtr& facts) { inspector.setFacts(facts); });
                     });
}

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
    connect(m_totals, &TotalsPanel::blockChosen, &workspace, &Workspace::showBlock);
    connect(m_totals, &TotalsPanel::heatChanged, this,
            [this](const Heat& heat) { m_workspace.legend()->setHeat(m_totals, heat); });
    answerFactRequests(*workspace.inspector(), tab.jobs(), u"count the cost"_s);
    connect(m_weights, &WeightsPanel::listRequested, this, &AnalysisPanels::listWeights);
    connect(m_weights->tensorView(), &TensorView::statisticsRequested, this, &AnalysisPanels::measureTensor);
    connect(m_weights, &WeightsPanel::exportRequested, this, &AnalysisPanels::saveWeights);
    connect(m_weights, &WeightsPanel::nodeChosen, &workspace, &Workspace::showNode);
    connect(&workspace, &Workspace::nodeSelected, m_weights, &WeightsPanel::showNode);
}

void AnalysisPanels::setSnapshot(const SnapshotPtr& snapshot)
{
    m_snapshot = snapshot;
    m_tab.jobs().drop(kCounting);
    m_tab.jobs().drop(kMeasuring);
    m_tab.jobs().drop(kReadingWeights);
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

void AnalysisPanels::listWeights()
{
    // The names come at once, and the ranges when every element has been read.
    m_tab.jobs().start(
        kReadingWeights, [snapshot = m_snapshot](Progress& progress) { return weightListOf(*snapshot, progress); },
        [this](WeightList list) {
            m_tab.jobs().start(
                kReadingWeights,
                [weights = list.weights](Progress& progress) { return rangesOfWeights(weights, progress); },
                [this](std::vector<WeightRange> ranges) { m_weights->setRanges(std::move(ranges)); });
            m_weights->setList(std::move(list));
        });
}

void AnalysisPanels::measureTensor(const std::shared_ptr<const Tensor>& tensor)
{
    // A tensor that cannot be read is a fact to show in its place, and no failure of the tab's.
    using Outcome = std::variant<TensorStatistics, Diagnostic>;
    m_tab.jobs().start(
        kMeasuring,
        [tensor](Progress& progress) -> Outcome {
            try {
                return statisticsOf(*tensor, progress);
            } catch (const Failure& failure) {
                return failure.diagnostic();
            }
        },
        [this](const Outcome& outcome) {
            if (const auto* statistics = std::get_if<TensorStatistics>(&outcome))
                m_weights->tensorView()->setStatistics(*statistics);
            else
                m_weights->tensorView()->setFailure(std::get<Diagnostic>(outcome).message);
        });
}

void AnalysisPanels::saveWeights(const std::vector<StoredWeight>& weights, bool isSingle)
{
    const auto save = [this, weights, isSingle](const QString& path) {
        const NumpyFormat format = numpyFormatOf(path).value_or(isSingle ? NumpyFormat::Npy : NumpyFormat::Npz);
        m_tab.jobs().start(
            u"export "_s + QFileInfo(path).fileName(),
            [weights, format, path, sources = m_tab.sourceFiles()](Progress& progress) {
                return exportWeights(weights, format, path, {Existing::Replace, sources}, progress);
            },
            [this, path, count = std::ssize(weights)](const std::vector<Diagnostic>& notes) {
                QStringList details{QDir::toNativeSeparators(path)};
                for (const Diagnostic& note : notes)
                    details << sentence(note.message);
                m_tab.messages()->showMessage(Severity::Note, u"Exported %1."_s.arg(counted(count, u"weight"_s)),
                                              details.join(u" · "_s));
            });
    };
    if (isSingle) {
        chooseOutput(&m_tab, u"Export Weight"_s, QString(weights.front().name).replace(u'/', u'_') + u".npy"_s,
                     {u"NumPy array (*.npy)"_s}, save);
    } else {
        chooseOutput(&m_tab, u"Export Weights"_s, QFileInfo(m_tab.path()).completeBaseName() + u".weights.npz"_s,
                     {u"NumPy archive (*.npz)"_s}, save);
    }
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

#include "app/window/model_runner.h"

#include "app/actions/run.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "app/window/input_files.h"
#include "model/core/text.h"
#include "views/canvas/heat_legend.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"
#include "views/run_heat.h"
#include "views/workspace.h"

#include <QDir>

namespace irscope {
namespace {

const QString kRunningModel = u"run the model"_s;

struct FinishedRun {
    std::shared_ptr<const RunResult> results;
    Heat heat;
};

QString ranOnText(const RunResult& results, const QStringList& paths)
{
    const qint64 given = std::ranges::count(results.inputs, UsedInput::Origin::Given, &UsedInput::origin);
    if (!given)
        return results.inputs.empty() ? u"Ran the model."_s : u"Ran on seeded inputs."_s;
    const QString files = paths.size() == 1 ? QFileInfo(paths.front()).fileName() : counted(paths.size(), u"file"_s);
    const qint64 seeded = std::ssize(results.inputs) - given;
    return seeded ? u"Ran on %1 and %2."_s.arg(files, counted(seeded, u"seeded input"_s)) : u"Ran on %1."_s.arg(files);
}

} // namespace

ModelRunner::ModelRunner(DocumentTab& tab)
    : QObject(&tab)
    , m_tab(tab)
{
    connect(&tab.document(), &Document::snapshotChanged, this, &ModelRunner::forgetResults);
    connect(&tab.jobs(), &Jobs::failed, this, [this](const QString& job, const Diagnostic& cause) {
        if (job == kRunningModel)
            m_tab.workspace()->showRecord(cause.record);
    });
}

void ModelRunner::run(const QStringList& inputPaths)
{
    forgetResults();
    m_tab.messages()->hide();
    m_inputPaths = inputPaths;
    m_tab.jobs().start(
        kRunningModel,
        [inputPaths, snapshot = m_tab.document().snapshot()](Progress& progress) {
            auto results = std::make_shared<const RunResult>(
                runSnapshot(snapshot, {readInputFiles(inputPaths, snapshot->graph, progress)}, {}, progress));
            return FinishedRun{results, magnitudeHeat(snapshot->graph, *results)};
        },
        [this](FinishedRun finished) {
            m_results = Jobs::freedInBackground(std::move(finished.results));
            Workspace& workspace = *m_tab.workspace();
            workspace.legend()->setHeat(this, std::move(finished.heat));
            workspace.setRun(m_results);
            announce();
            if (m_results->firstNonFinite != kNone)
                workspace.showNode(m_results->firstNonFinite);
            Q_EMIT m_tab.stateChanged();
        });
}

void ModelRunner::announce()
{
    QStringList parts{ranOnText(*m_results, m_inputPaths)};
    for (const Diagnostic& note : m_results->notes) {
        if (note.severity != Severity::Note && note.record == kNone) // the one about a node is the title
            parts << sentence(note.message);
    }
    if (const Index node = m_results->firstNonFinite; node != kNone)
        parts.prepend(u"The first NaN or infinity is at %1."_s.arg(m_tab.document().snapshot()->graph.nodes[node].id));
    const bool isFine = parts.size() == 1;
    if (isFine)
        parts << u"No value is NaN or infinite. Select a node to see its values."_s;
    m_tab.messages()->showMessage(isFine ? Severity::Note : Severity::Warning, parts.front(), parts.mid(1).join(u' '));
    m_tab.messages()->offer(u"Save Results…"_s, [this] { saveResults(); });
    m_announcement = m_tab.messages()->text();
}

void ModelRunner::forgetResults()
{
    m_tab.jobs().drop(kRunningModel);
    if (!std::exchange(m_results, nullptr))
        return;
    if (m_tab.messages()->text() == m_announcement)
        m_tab.messages()->hide();
    m_tab.workspace()->legend()->setHeat(this, {});
    m_tab.workspace()->setRun(nullptr);
    Q_EMIT m_tab.stateChanged();
}

void ModelRunner::saveResults()
{
    const QString name = m_tab.suggestedPath(QFileInfo(m_tab.path()).completeBaseName() + u"-results.npz"_s);
    chooseOutput(&m_tab, u"Save Results"_s, name, {u"NumPy archive (*.npz)"_s},
                 [this, results = m_results, sources = m_tab.sourceFiles() + m_inputPaths](const QString& path) {
                     m_tab.jobs().start(
                         u"save the results"_s,
                         [=](Progress& progress) {
                             saveRun(*results, path, {Existing::Replace, sources}, progress);
                             return std::ssize(results->outputs);
                         },
                         [this, path](qint64 count) {
                             m_tab.messages()->showMessage(Severity::Note, u"Saved."_s,
                                                           u"%1 written to %2."_s.arg(counted(count, u"result"_s),
                                                                                      QDir::toNativeSeparators(path)));
                         });
                 });
}

} // namespace irscope

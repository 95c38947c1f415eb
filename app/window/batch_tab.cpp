#include "app/window/batch_tab.h"

#include "app/actions/report.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "model/core/text.h"
#include "views/batch/batch_view.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"

#include <QDir>

#include <mutex>

namespace irscope {
namespace {

using namespace std::chrono_literals;
using State = BatchFile::State;

const QString kListing = u"list the files"_s;
const QString kReading = u"read all the files"_s;
const QString kConverting = u"convert all the files"_s;

template <typename Test>
std::vector<int> rowsWhere(const std::vector<BatchFile>& files, Test test)
{
    std::vector<int> rows;
    for (int row = 0; row < std::ssize(files); ++row) {
        if (test(files[row]))
            rows.push_back(row);
    }
    return rows;
}

} // namespace

/// Finished rows on their way from a job to the table.
class BatchTab::Inbox {
public:
    using Rows = std::vector<std::pair<int, BatchFile>>;

    void put(int row, BatchFile file)
    {
        const std::scoped_lock lock(m_mutex);
        m_rows.emplace_back(row, std::move(file));
    }
    Rows take()
    {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_rows, {});
    }

private:
    std::mutex m_mutex;
    Rows m_rows;
};

BatchTab::BatchTab(Preferences& preferences, const QStringList& paths)
    : m_preferences(preferences)
    , m_path(paths.size() == 1 ? paths.front() : QString())
    , m_view(new BatchView)
    , m_inbox(std::make_shared<Inbox>())
{
    setContent(m_view);
    m_collector.setInterval(100ms);
    connect(&m_collector, &QTimer::timeout, this, &BatchTab::collectRows);
    connect(m_view, &BatchView::filesRequested, this,
            [this] { chooseModel(this, u"Add Files"_s, true, [this](const QString& path) { add({path}); }); });
    connect(m_view, &BatchView::folderRequested, this,
            [this] { chooseFolder(this, u"Add a Folder"_s, [this](const QString& path) { add({path}); }); });
    connect(m_view, &BatchView::outputFolderRequested, this, [this] { chooseOutputFolder(false); });
    connect(m_view, &BatchView::runRequested, this, [this] { run(Existing::Refuse); });
    connect(m_view, &BatchView::cancelRequested, &jobs(), &Jobs::cancel);
    connect(m_view, &BatchView::reportRequested, this, &BatchTab::chooseReport);
    connect(m_view, &BatchView::rowOpened, this, &BatchTab::openRow);
    if (!paths.isEmpty())
        add(paths);
}

QString BatchTab::title() const
{
    return m_path.isEmpty() ? u"Batch"_s : u"Batch: "_s + QDir(m_path).dirName();
}

void BatchTab::add(const QStringList& paths)
{
    // A listing that still runs is replaced, so the new one covers its paths too.
    m_arrivals << paths;
    messages()->hide();
    jobs().start(
        kListing,
        [paths = m_arrivals, output = m_folder ? m_folder->path() : QString()](Progress& progress) {
            return listBatch(paths, output, progress);
        },
        [this](std::vector<BatchFile> found) {
            m_arrivals.clear();
            merge(std::move(found));
            survey();
        });
}

void BatchTab::merge(std::vector<BatchFile> found)
{
    collectRows();
    std::vector<BatchFile> files = m_view->table().files();
    QHash<QString, std::size_t> rowOfPath;
    for (std::size_t row = 0; row < files.size(); ++row)
        rowOfPath.insert(files[row].path, row);
    for (BatchFile& file : found) {
        if (const auto known = rowOfPath.constFind(file.path); known != rowOfPath.constEnd()) {
            file.subfolder = files[*known].subfolder;
            files[*known] = std::move(file);
        } else {
            files.push_back(std::move(file));
        }
    }
    m_commonFolder = nameBatchFiles(files);
    m_view->table().setFiles(std::move(files));
    m_view->refresh();
}

void BatchTab::survey()
{
    workOn(
        kReading,
        rowsWhere(m_view->table().files(), [](const BatchFile& file) { return file.outcome.state == State::Unread; }),
        surveyFile, [] {});
}

void BatchTab::workOn(const QString& job, std::vector<int> rows, const RowWork& work, const std::function<void()>& done)
{
    m_inbox = std::make_shared<Inbox>(); // a job that is being replaced may still fill the old one
    m_collector.start();
    jobs().start(
        job,
        [files = m_view->table().files(), rows = std::move(rows), work, inbox = m_inbox](Progress& progress) {
            for (const int row : rows) {
                BatchFile file = files[row];
                work(file, progress);
                inbox->put(row, std::move(file));
            }
            return true;
        },
        [this, done](bool) {
            collectRows();
            done();
        });
}

void BatchTab::collectRows()
{
    for (auto& [row, file] : m_inbox->take()) {
        m_view->table().setFile(row, std::move(file));
        ++m_rowsDone;
    }
    if (isConverting())
        m_view->showRun(m_rowsDone, m_runLength);
    else
        m_view->refresh();
    if (!jobs().isBusy())
        m_collector.stop();
}

void BatchTab::chooseOutputFolder(bool runsAfterwards)
{
    chooseFolder(this, u"Output Folder"_s, [this, runsAfterwards](const QString& path) {
        m_view->setOutputFolder(QDir::toNativeSeparators(path));
        if (runsAfterwards)
            run(Existing::Refuse);
    });
}

void BatchTab::run(Existing existing)
{
    if (jobs().isRunning(kListing))
        return messages()->showMessage(Severity::Warning, u"The files are still being listed."_s);
    QString typed = QDir::fromNativeSeparators(m_view->outputFolder());
    if (typed.trimmed().isEmpty())
        return chooseOutputFolder(true);
    if (typed == u"~" || typed.startsWith("~/"_L1))
        typed.replace(0, 1, QDir::homePath());
    const QString path = QDir::cleanPath(QDir(m_commonFolder).absoluteFilePath(pathOnDisk(typed)));
    jobs().drop(kReading);
    collectRows();
    BatchTable& table = m_view->table();
    if (!m_folder || m_folder->path() != path) {
        m_folder = std::make_shared<OutputFolder>(path);
        table.forgetResults();
    }
    // Consent to replace covers the files that the user was told about, and no others.
    std::vector<int> rows = rowsWhere(table.files(), [existing](const BatchFile& file) {
        if (existing == Existing::Replace)
            return file.outcome.state == State::Blocked;
        return file.conversion || file.outcome.state == State::Unread;
    });
    messages()->hide();
    if (rows.empty())
        return m_view->refresh();
    m_runLength = std::ssize(rows);
    m_rowsDone = 0;
    m_view->showRun(0, m_runLength);
    const BatchVerification verification{m_view->verifies() ? BatchVerification::Scope::All
                                                            : BatchVerification::Scope::WrittenPrograms};
    const auto convertRow = [settings = table.settings(), operators = m_preferences.operators(), existing,
                             folder = m_folder, sources = table.files(), verification,
                             once = std::make_shared<std::once_flag>()](BatchFile& file, Progress& progress) {
        std::call_once(*once, [&] { folder->protect(sources); });
        if (file.outcome.state != State::Converted || !QFileInfo::exists(file.outcome.output))
            convertFile(file, {settings, operators.get().registry, {existing, {}}, folder, {}, verification}, progress);
    };
    workOn(kConverting, std::move(rows), convertRow, [this] { endRun(false); });
}

void BatchTab::endRun(bool wasCancelled)
{
    m_runLength = 0;
    m_view->endRun();
    const std::vector<BatchFile>& files = m_view->table().files();
    const qint64 converted = countIn(files, State::Converted);
    const qint64 failed = countIn(files, State::Failed);
    const qint64 blocked = countIn(files, State::Blocked);
    QStringList parts{
        u"%1 converted into the folder “%2”."_s.arg(counted(converted, u"file"_s), QDir(m_folder->path()).dirName())};
    const auto isVerified = [](const BatchFile& file) {
        return file.outcome.state == State::Converted
               && file.outcome.verdict == verdictName(Verification::Verdict::Agree);
    };
    if (const qint64 verified = std::ranges::count_if(files, isVerified); verified || (m_view->verifies() && converted))
        parts << u"%1 verified."_s.arg(counted(verified, u"result"_s));
    if (failed)
        parts << u"%1 failed."_s.arg(counted(failed, u"file"_s));
    if (blocked)
        parts << u"The folder already has an output for %1, which is kept."_s.arg(counted(blocked, u"file"_s));
    const auto liesInTheFolder = [folder = resolvedPath(m_folder->path()) + u'/'](const BatchFile& file) {
        return file.outcome.state == State::Blocked && resolvedPath(file.path).startsWith(folder);
    };
    if (std::ranges::any_of(files, liesInTheFolder))
        parts << u"The originals lie in that folder too, and Replace may overwrite them."_s;
    messages()->showMessage(wasCancelled || failed || blocked ? Severity::Warning : Severity::Note,
                            wasCancelled ? u"Cancelled."_s : u"Finished."_s, parts.join(u' '));
    if (blocked)
        messages()->offer(u"Rep&lace"_s, [this] { run(Existing::Replace); });
}

void BatchTab::showFailure(const QString& job, const Diagnostic& cause)
{
    collectRows();
    if (job == kListing)
        m_arrivals.clear();
    if (job == kConverting)
        endRun(true);
    if (job != kConverting || cause.severity == Severity::Error)
        Tab::showFailure(job, cause);
}

void BatchTab::chooseReport()
{
    QStringList filters;
    for (const ReportFormat& format : reportFormats())
        filters << u"%1 (*.%2)"_s.arg(format.name, format.extension);
    const QString suggestion = QDir(m_folder ? m_folder->path() : m_commonFolder).filePath(u"batch-report"_s);
    chooseOutput(this, u"Save Report"_s, suggestion, filters, [this](const QString& path) {
        jobs().start(
            u"save the report"_s,
            [path, files = m_view->table().files(), settings = m_view->table().settings()](Progress& progress) {
                return saveBatchReport(files, settings, path, {Existing::Replace, {}}, progress);
            },
            [this, path](const std::vector<Diagnostic>& cuts) {
                messages()->showMessage(cuts.empty() ? Severity::Note : Severity::Warning,
                                        u"Saved %1."_s.arg(QDir::toNativeSeparators(path)),
                                        cuts.empty() ? QString() : sentence(cuts.front().text()));
            });
    });
}

void BatchTab::openRow(int row)
{
    const BatchFile& file = m_view->table().files()[row];
    if (!file.conversion) {
        Q_EMIT openRequested(file.path);
        return;
    }
    // Conversions give the same each time, so running it again spares keeping every result in memory.
    auto* tab = new DocumentTab(m_preferences);
    connect(
        &tab->document(), &Document::snapshotChanged, tab,
        [tab, conversion = file.conversion, settings = m_view->table().settings().value(file.conversion->id())] {
            tab->document().convert(*conversion, settings);
        },
        Qt::SingleShotConnection);
    tab->document().open(file.path);
    Q_EMIT tabCreated(tab);
}

} // namespace irscope

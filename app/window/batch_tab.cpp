#include "app/window/batch_tab.h"

#include "app/actions/report.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "model/core/text.h"
#include "views/batch/batch_view.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"

#include <QDir>
#include <QMessageBox>

#include <algorithm>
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

/// Leaves out a file that the conversion chosen for it does not take.
void surveyRow(BatchFile& file, Progress& progress)
{
    surveyFile(file, progress);
    if (!file.conversion || std::ranges::count(file.applicable, file.conversion) > 0)
        return;
    const QString title = std::exchange(file.conversion, nullptr)->title();
    if (file.outcome.state == State::Ready)
        file.outcome = {.state = State::Skipped, .cause = {.message = u"%1 does not take this file"_s.arg(title)}};
}

QStringList sourcesInTheWay(const std::vector<BatchFile>& files)
{
    QStringList names;
    for (const BatchFile& file : files) {
        if (file.outcome.isBlockedBySource)
            names << printable(file.name);
    }
    return names;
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

BatchTab::BatchTab(Preferences& preferences, const QStringList& paths, const Conversion* conversion)
    : m_preferences(preferences)
    , m_wanted(conversion)
    , m_path(paths.size() == 1 ? paths.front() : QString())
    , m_view(new BatchView)
    , m_inbox(std::make_shared<Inbox>())
{
    setContent(m_view);
    m_collector.setInterval(100ms);
    connect(&m_collector, &QTimer::timeout, this, &BatchTab::collectRows);
    connect(m_view, &BatchView::filesRequested, this,
            [this] { chooseModels(this, u"Add Files"_s, [this](const QStringList& chosen) { add(chosen); }); });
    connect(m_view, &BatchView::folderRequested, this,
            [this] { chooseFolder(this, u"Add a Folder"_s, [this](const QString& path) { add({path}); }); });
    connect(m_view, &BatchView::outputFolderRequested, this, [this] { askForOutputFolder(false); });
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
        file.conversion = m_wanted;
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
        surveyRow, [] {});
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

void BatchTab::askForOutputFolder(bool runsAfterwards)
{
    chooseOutputFolder(this, u"Output Folder"_s, [this, runsAfterwards](const QString& path) {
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
        return askForOutputFolder(true);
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
    const qint64 sources = sourcesInTheWay(files).size();
    if (blocked > sources)
        parts << u"The folder already has an output for %1, which is kept."_s.arg(
            counted(blocked - sources, u"file"_s));
    if (sources)
        parts << u"Writing there would replace %1, so that is not done."_s.arg(counted(sources, u"source file"_s));
    messages()->showMessage(wasCancelled || failed || blocked ? Severity::Warning : Severity::Note,
                            wasCancelled ? u"Cancelled."_s : u"Finished."_s, parts.join(u' '));
    if (blocked)
        messages()->offer(sources ? u"Rep&lace the sources…"_s : u"Rep&lace"_s, [this] { replaceOutputs(); });
}

void BatchTab::replaceOutputs()
{
    if (const QStringList sources = sourcesInTheWay(m_view->table().files()); !sources.isEmpty()) {
        QMessageBox box(QMessageBox::Warning, u"irscope"_s,
                        u"The results are to replace %1, of which no copy is kept:\n\n%2\n\nGo on?"_s.arg(
                            counted(sources.size(), u"source file"_s), elided(sources.join(u", "_s), 400)),
                        QMessageBox::Yes | QMessageBox::Cancel, this);
        box.setTextFormat(Qt::PlainText);
        box.setDefaultButton(QMessageBox::Cancel);
        if (box.exec() != QMessageBox::Yes)
            return messages()->show();
    }
    run(Existing::Replace);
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
    tab->onceOpen(
        [tab, conversion = file.conversion, settings = m_view->table().settings().value(file.conversion->id())] {
            tab->document().convert(*conversion, settings);
        });
    tab->document().open(file.path);
    Q_EMIT tabCreated(tab);
}

} // namespace irscope

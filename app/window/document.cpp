#include "app/window/document.h"

#include "app/actions/convert.h"
#include "model/analysis/verdict.h"
#include "model/catalog/model_files.h"
#include "model/core/text.h"

#include <QFileInfo>

namespace irscope {
namespace {

using Status = ChangesPanel::Status;

const QString kOpening = u"open the file"_s;
const QString kSettingShapes = u"set the shapes"_s;
const QString kSaving = u"save the file"_s;

std::pair<QDateTime, qint64> stampOf(const QString& path)
{
    const QFileInfo info(path);
    return {info.lastModified(), info.size()};
}

/// Relay and Relax share a format, but the one cannot be had back from the other.
QString storedKindOf(const SourceDocument& document)
{
    return document.dialect() == Dialect::Relax ? u"relax"_s : document.formatId();
}

} // namespace

const QString Document::kConverting = u"convert the file"_s;
const QString Document::kOpeningModule = u"open the module"_s;
const QString Document::kImportTitle = u"Import"_s;

class Document::Replacement : public QUndoCommand {
public:
    Replacement(Document& document, ReviewPtr review)
        : QUndoCommand(review->title)
        , m_document(document)
        , m_review(std::move(review))
    {
    }

    void redo() override { m_document.show(m_review->replacement, m_review, Status::Applied); }
    void undo() override { m_document.show(m_review->source, m_review, Status::Undone); }

private:
    Document& m_document;
    ReviewPtr m_review;
};

Document::Document(Jobs& jobs, const Preferences& preferences, QObject* parent)
    : QObject(parent)
    , m_jobs(jobs)
    , m_preferences(preferences)
{
    connect(&m_history, &QUndoStack::indexChanged, this, &Document::storageChanged);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, &Document::noticeFile);
    m_awaitingReturn.callOnTimeout(this, &Document::noticeFile);
    connect(&preferences, &Preferences::operatorsChanged, this, [this] {
        if (m_snapshot)
            refresh(m_snapshot->document);
    });
}

void Document::open(const QString& path)
{
    m_path = path;
    read(kOpening, path, kModuleForWindow);
}

void Document::openModule(Index module)
{
    read(kOpeningModule, m_origin.path, {.wanted = module, .listed = m_origin.collection});
}

void Document::read(const QString& job, const QString& path, const ModuleRequest& request)
{
    using Opened = std::pair<SnapshotPtr, ModuleOrigin>;
    m_jobs.start(
        job,
        [path, request, operators = m_preferences.operators()](Progress& progress) {
            const ReadFile file = readFile(path, progress, {.modules = request});
            return Opened(takeSnapshot(file.document, operators.get().registry, file.notes, progress), file.origin);
        },
        [this, path](Opened opened) {
            start(path, !path.startsWith(u':'), std::move(opened.first), std::move(opened.second));
        });
}

const QString& Document::path() const
{
    const bool isUndone = m_snapshot && !canSaveInPlace() && storedKindOf(*m_snapshot->document) == m_originalFormat;
    return isUndone ? m_originalPath : m_path;
}

QString Document::nameToSave(const SourceDocument& meant) const
{
    if (meant.dialect() == Dialect::Relax && m_path == m_originalPath && storedKindOf(meant) != m_originalFormat)
        return QFileInfo(m_path).completeBaseName() + u"-relax.json"_s;
    return fileNameFor(meant, namesake());
}

QString Document::namesake() const
{
    return m_origin.collection && m_path == m_origin.path ? m_origin.collection->modules[m_origin.module].fileName
                                                          : path();
}

void Document::adopt(const QString& path, bool isStored, ReadFile file)
{
    m_path = path;
    addSourceFile(file.attached);
    const ModuleOrigin origin = file.origin;
    m_jobs.start(
        kOpening,
        [file = std::move(file), operators = m_preferences.operators()](Progress& progress) {
            return takeSnapshot(file.document, operators.get().registry, file.notes, progress);
        },
        [this, path, isStored, origin](SnapshotPtr snapshot) { start(path, isStored, std::move(snapshot), origin); });
}

void Document::refresh(DocumentPtr document)
{
    m_jobs.start(
        kOpening,
        [document = std::move(document), overrides = m_snapshot->overrides, operators = m_preferences.operators()](
            Progress& progress) { return takeSnapshot(document, operators.get().registry, {}, progress, overrides); },
        [this](SnapshotPtr snapshot) { show(std::move(snapshot), m_lastReview, m_lastStatus); });
}

void Document::setShapes(const program::ShapeOverrides& overrides)
{
    if (overrides == m_snapshot->overrides)
        return m_jobs.drop(kSettingShapes);
    m_jobs.start(
        kSettingShapes,
        [overrides, old = m_snapshot](Progress& progress) {
            return takeSnapshot(old->document, old->operators, {}, progress, overrides);
        },
        [this](SnapshotPtr snapshot) { show(std::move(snapshot), m_lastReview, m_lastStatus); });
}

void Document::start(const QString& path, bool isStored, SnapshotPtr snapshot, ModuleOrigin origin)
{
    // A module is not stored in its container in a way that saving could renew.
    isStored = isStored && !origin.collection;
    if (origin.collection != m_origin.collection) {
        m_otherSources << origin.files();
        origin.collection = Jobs::freedInBackground(origin.collection);
    }
    m_origin = std::move(origin);
    m_path = path;
    m_storedFormat = isStored ? storedKindOf(*snapshot->document) : QString();
    m_originalPath = isStored ? path : QString();
    m_originalFormat = m_storedFormat;
    m_otherSources << filesBelongingTo(*snapshot->document);
    watchFile();
    m_ownStamp = m_knownStamp;
    show(std::move(snapshot), nullptr, Status::Applied);
    m_history.clear();
    Q_EMIT storageChanged();
}

void Document::show(SnapshotPtr snapshot, ReviewPtr review, Status status)
{
    // Whatever they would give belongs to the document as it was.
    m_jobs.drop(kConverting);
    m_jobs.drop(kOpening);
    m_jobs.drop(kSettingShapes);
    m_pending = nullptr;
    m_snapshot = Jobs::freedInBackground(std::move(snapshot));
    m_lastReview = std::move(review);
    m_lastStatus = status;
    Q_EMIT snapshotChanged();
    Q_EMIT reviewChanged();
}

bool Document::canSaveInPlace() const
{
    return m_snapshot && storedKindOf(*m_snapshot->document) == m_storedFormat;
}

QStringList Document::sourceFiles() const
{
    return QStringList{m_storedFormat.isEmpty() ? QString() : m_path, m_originalPath} + m_otherSources;
}

bool Document::wasChangedOnDisk() const
{
    return QFileInfo::exists(m_path) && stampOf(m_path) != m_ownStamp;
}

void Document::convert(const Conversion& conversion, const ConversionSettings& settings)
{
    discardReview();
    m_jobs.start(
        kConverting,
        [&conversion, settings, source = m_snapshot](Progress& progress) {
            return reviewOf(conversion.title(), source, irscope::convert(conversion, *source, settings, progress),
                            progress);
        },
        [this](const ReviewPtr& review) { propose(Jobs::freedInBackground(review)); });
}

void Document::importFrom(const QString& path, DocumentPtr other)
{
    addSourceFile(path);
    discardReview();
    m_jobs.start(
        kConverting,
        [other = std::move(other), source = m_snapshot](Progress& progress) {
            return reviewOf(kImportTitle, source, importInto(*source->document, other, *source->operators, progress),
                            progress);
        },
        [this](const ReviewPtr& review) { propose(review); });
}

void Document::propose(const ReviewPtr& review)
{
    const bool hasNothingToRead = review->replacement && !changeCount(review->result.outputs.front().changes.get())
                                  && !problemCount(review->result.notes);
    if (hasNothingToRead && review->replacement->document == m_snapshot->document) {
        Q_EMIT nothingToChange();
        return;
    }
    m_pending = review;
    Q_EMIT reviewChanged();
}

void Document::applyReview()
{
    if (m_pending && m_pending->replacement)
        m_history.push(new Replacement(*this, m_pending));
}

void Document::discardReview()
{
    if (std::exchange(m_pending, nullptr))
        Q_EMIT reviewChanged();
}

void Document::save(const QString& path, const std::function<void()>& then)
{
    Overwrite overwrite{Existing::Replace, m_otherSources};
    if (storedKindOf(*m_snapshot->document) != m_originalFormat)
        overwrite.except << m_originalPath;
    m_jobs.start(
        kSaving,
        [path, overwrite, document = m_snapshot->document](Progress& progress) {
            saveDocument(*document, path, overwrite, progress);
            return document;
        },
        [this, path, then](const DocumentPtr& saved) {
            m_path = path;
            m_storedFormat = storedKindOf(*saved);
            watchFile();
            m_ownStamp = m_knownStamp;
            saved == m_snapshot->document ? m_history.setClean() : m_history.resetClean();
            Q_EMIT storageChanged();
            then();
        });
}

void Document::watchFile()
{
    if (!m_watcher.files().isEmpty())
        m_watcher.removePaths(m_watcher.files());
    m_knownStamp = stampOf(m_path);
    m_awaitingReturn.stop();
    if (m_storedFormat.isEmpty())
        return;
    if (QFileInfo::exists(m_path))
        m_watcher.addPath(m_path);
    else
        m_awaitingReturn.start(std::chrono::seconds(1));
}

void Document::noticeFile()
{
    if (m_jobs.isRunning(kSaving) || stampOf(m_path) == m_knownStamp)
        return;
    watchFile();
    // What is open is now the only copy.
    if (!QFileInfo::exists(m_path))
        m_history.resetClean();
    Q_EMIT storageChanged();
    Q_EMIT fileChanged();
}

} // namespace irscope

#pragma once

#include "app/window/jobs.h"
#include "app/window/preferences.h"
#include "views/panels/changes_panel.h"

#include <QDateTime>
#include <QFileSystemWatcher>
#include <QTimer>
#include <QUndoStack>

namespace irscope {

/// One open model: what it is now, what conversions have made of it, and where it is stored.
class Document : public QObject {
    Q_OBJECT

public:
    /// The name of the job that converts, whose failures are about this document's records.
    static const QString kConverting;
    static const QString kOpeningModule;
    /// The title of importFrom()'s review.
    static const QString kImportTitle;

    Document(Jobs& jobs, const Preferences& preferences, QObject* parent = nullptr);

    void open(const QString& path);
    /// Another module of the same file, in this one's place.
    void openModule(Index module);
    /// For what is already in memory. `isStored` says whether the path holds it.
    void adopt(const QString& path, bool isStored, ReadFile file);
    /// The same document with a companion attached, or under other operator files.
    void refresh(DocumentPtr document);
    /// The same document with other sizes in force. It stays as it is if they cannot be applied.
    void setShapes(const program::ShapeOverrides& overrides);

    /// Null until it is open.
    const SnapshotPtr& snapshot() const { return m_snapshot; }
    /// The file that it was opened from again, once a conversion that was saved elsewhere is undone.
    const QString& path() const;
    const ModuleOrigin& origin() const { return m_origin; }
    /// What its files are named after: its path, or a module's own name.
    QString namesake() const;
    /// For it or a result of it. Relax that is made from Relay does not take its source's name.
    QString nameToSave(const SourceDocument& meant) const;
    void setPath(const QString& path) { m_path = path; }
    bool isModified() const { return !m_history.isClean(); }
    /// Not for a sample, nor for what has become another format.
    bool canSaveInPlace() const;
    /// By another program, since it was opened or saved.
    bool wasChangedOnDisk() const;
    /// The files that it was made from or is stored in, which no export may replace.
    QStringList sourceFiles() const;
    /// For a file that was attached.
    void addSourceFile(const QString& path) { m_otherSources << path; }
    QUndoStack& history() { return m_history; }

    /// These two end in a pending review.
    void convert(const Conversion& conversion, const ConversionSettings& settings);
    void importFrom(const QString& path, DocumentPtr other);
    /// For a conversion of the present snapshot that has run already.
    void propose(const ReviewPtr& review);
    /// The pending one, or else the one last applied or undone. May be null.
    ReviewPtr review() const { return m_pending ? m_pending : m_lastReview; }
    ChangesPanel::Status reviewStatus() const { return m_pending ? ChangesPanel::Status::Pending : m_lastStatus; }
    /// Does nothing unless the pending review replaces the document.
    void applyReview();
    void discardReview();

    /// `then` runs once the file is safely written.
    void save(const QString& path, const std::function<void()>& then);

Q_SIGNALS:
    void snapshotChanged();
    void reviewChanged();
    /// Its path, or whether it is modified.
    void storageChanged();
    void nothingToChange();
    /// By another program.
    void fileChanged();

private:
    class Replacement;

    void read(const QString& job, const QString& path, const ModuleRequest& request);
    void start(const QString& path, bool isStored, SnapshotPtr snapshot, ModuleOrigin origin);
    void show(SnapshotPtr snapshot, ReviewPtr review, ChangesPanel::Status status);
    void watchFile();
    void noticeFile();

    Jobs& m_jobs;
    const Preferences& m_preferences;
    SnapshotPtr m_snapshot;
    ReviewPtr m_pending;
    ReviewPtr m_lastReview;
    ChangesPanel::Status m_lastStatus = ChangesPanel::Status::Applied;
    QUndoStack m_history;
    QString m_path;
    ModuleOrigin m_origin;
    QString m_storedFormat; ///< empty if the path does not hold the document
    QString m_originalPath; ///< as it was opened, which only a file of the same format may replace
    QString m_originalFormat;
    QStringList m_otherSources;
    QFileSystemWatcher m_watcher;
    QTimer m_awaitingReturn;                   ///< what is gone cannot be watched, and its folder may be gone too
    std::pair<QDateTime, qint64> m_ownStamp;   ///< of the file as it was opened or saved
    std::pair<QDateTime, qint64> m_knownStamp; ///< as it was last reported
};

} // namespace irscope

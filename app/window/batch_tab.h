#pragma once

#include "app/actions/batch.h"
#include "app/window/preferences.h"
#include "app/window/tab.h"

#include <QTimer>

namespace irscope {

class BatchView;

/// Many files to convert: reads and converts them in the background, and shows each row as it is done.
class BatchTab : public Tab {
    Q_OBJECT

public:
    /// Without a conversion, each file gets its usual one.
    BatchTab(Preferences& preferences, const QStringList& paths, const Conversion* conversion = nullptr);

    /// Empty unless it began with one folder.
    QString path() const override { return m_path; }
    QString title() const override;

    bool isConverting() const { return m_runLength > 0; }
    /// Files or folders. A file that is in the table already is read again.
    void add(const QStringList& paths);

protected:
    void showFailure(const QString& job, const Diagnostic& cause) override;

private:
    class Inbox;
    using RowWork = std::function<void(BatchFile& file, Progress& progress)>;

    void merge(std::vector<BatchFile> found);
    void survey();
    void workOn(const QString& job, std::vector<int> rows, const RowWork& work, const std::function<void()>& done);
    void collectRows();
    void askForOutputFolder(bool runsAfterwards);
    void run(Existing existing);
    void endRun(bool wasCancelled);
    void replaceOutputs();
    void chooseReport();
    void openRow(int row);

    Preferences& m_preferences;
    const Conversion* m_wanted;
    QString m_path;
    QString m_commonFolder;
    QStringList m_arrivals; ///< added, and not yet listed
    BatchView* m_view;
    std::shared_ptr<Inbox> m_inbox;
    QTimer m_collector;
    /// Outlives a run, so that one that goes on after a cancel does not reuse a name.
    std::shared_ptr<OutputFolder> m_folder;
    qint64 m_runLength = 0;
    qint64 m_rowsDone = 0;
};

} // namespace irscope

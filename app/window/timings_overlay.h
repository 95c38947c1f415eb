#pragma once

#include "model/analysis/timed_graph.h"

#include <QHash>
#include <QObject>

namespace irscope {

class DocumentTab;
class TimingsPanel;

/// A tab's timings: their colours, labels and table. They follow the document through its changes.
class TimingsOverlay : public QObject {
    Q_OBJECT

public:
    explicit TimingsOverlay(DocumentTab& tab);

    /// The document need not be open yet.
    void attach(const QString& path, TimingsPtr timings);
    void chooseFile();

    /// Null unless there are times for that snapshot.
    TimedGraphPtr timesOf(const SnapshotPtr& snapshot) const;
    QHash<Index, QString> labelsOf(const SnapshotPtr& snapshot) const;

Q_SIGNALS:
    void labelsChanged();

private:
    void update(bool announces);
    void clear();
    void announce();

    DocumentTab& m_tab;
    QString m_path;
    TimingsPtr m_timings;
    TimedGraphPtr m_timed;
    QHash<Index, QString> m_labels;
    TimingsPanel* m_panel = nullptr;
};

} // namespace irscope

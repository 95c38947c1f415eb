#pragma once

#include "model/analysis/snapshot.h"

#include <QTextBrowser>

namespace irscope {

struct RunResult;

/// Describes the model, a node or a record, with links to what it mentions.
class Inspector : public QTextBrowser {
    Q_OBJECT

public:
    explicit Inspector(QWidget* parent = nullptr);

    /// The model's summary, with the signature of that function.
    void showModel(const SnapshotPtr& snapshot, Index function);
    void showNode(const SnapshotPtr& snapshot, Index node);
    void showRecord(const SnapshotPtr& snapshot, Index record);
    /// The values that the next pages show, which must be of their snapshot. May be null.
    void setRun(std::shared_ptr<const RunResult> run) { m_run = std::move(run); }

    QVariant loadResource(int type, const QUrl& name) override;

Q_SIGNALS:
    void nodeChosen(irscope::Index node);
    void functionChosen(irscope::Index function);
    void recordChosen(irscope::Index record);

protected:
    void changeEvent(QEvent* event) override;

private:
    void showPage(const QString& html);

    QString m_html;
    std::shared_ptr<const RunResult> m_run;
};

} // namespace irscope

#pragma once

#include "model/analysis/snapshot.h"

#include <QSet>
#include <QTextBrowser>

namespace irscope {

struct AlignedPage;
struct BlockTree;
struct InspectorFacts;
struct RunResult;

/// Describes the model, a node or a record, with links to what it mentions.
class Inspector : public QTextBrowser {
    Q_OBJECT

public:
    explicit Inspector(QWidget* parent = nullptr);

    /// The model's summary, with the signature of that function.
    void showModel(const SnapshotPtr& snapshot, Index function);
    void showNode(const SnapshotPtr& snapshot, Index node);
    void showBlock(const SnapshotPtr& snapshot, const BlockTree& tree, Index block, bool isOpen);
    void showRecord(const SnapshotPtr& snapshot, Index record);
    /// The values that the next pages show, which must be of their snapshot. May be null.
    void setRun(std::shared_ptr<const RunResult> run);
    /// The answer to factsRequested(). Without it the pages leave out costs and profiles.
    void setFacts(std::shared_ptr<const InspectorFacts> facts);

    QVariant loadResource(int type, const QUrl& name) override;

Q_SIGNALS:
    /// Once for each snapshot, when it is first in sight.
    void factsRequested(const irscope::SnapshotPtr& snapshot);
    void nodeChosen(irscope::Index node);
    void functionChosen(irscope::Index function);
    void recordChosen(irscope::Index record);

protected:
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    void showPage(const SnapshotPtr& snapshot, std::function<AlignedPage()> describe);
    void requestFacts();
    void describeSoon();
    /// Keeps the scroll position.
    void layOutPage();

    SnapshotPtr m_snapshot;
    std::function<AlignedPage()> m_describe;
    std::shared_ptr<const AlignedPage> m_page;
    std::shared_ptr<const InspectorFacts> m_facts;
    bool m_hasRequestedFacts = false;
    int m_laidOutWidth = 0;
    QString m_laidOutHtml; ///< empty when the same text would look different now
    QSet<QString> m_openedFolds;
    std::shared_ptr<const RunResult> m_run;
};

} // namespace irscope

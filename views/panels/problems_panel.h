#pragma once

#include "model/analysis/snapshot.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace irscope {

class LazyTable;

/// What a check found, against the file's own release or a chosen one.
class ProblemsPanel : public QWidget {
    Q_OBJECT

public:
    explicit ProblemsPanel(QWidget* parent = nullptr);

    /// Asks for a check.
    void setSnapshot(const SnapshotPtr& snapshot);
    void setProblems(std::vector<Diagnostic> problems);

Q_SIGNALS:
    /// An empty release is the file's own.
    void checkRequested(const QString& release);
    void recordChosen(irscope::Index record);

private:
    void requestCheck();

    QLabel* m_verdict;
    QLabel* m_releaseLabel;
    QComboBox* m_release;
    LazyTable* m_table;
    QLabel* m_detail;
    std::vector<Diagnostic> m_problems;
};

} // namespace irscope

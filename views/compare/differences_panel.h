#pragma once

#include "model/diff/comparison.h"

#include <QWidget>

#include <functional>

class QComboBox;
class QLabel;

namespace irscope {

class LazyTable;
class VerdictBar;

/// The summary of a comparison, its verdict, and one table of all its differences.
class DifferencesPanel : public QWidget {
    Q_OBJECT

public:
    using BlockOfEntry = std::function<QString(const DiffEntry&)>;

    explicit DifferencesPanel(QWidget* parent = nullptr);

    void setComparison(const Comparison& comparison);
    /// Fills the column of blocks, which is hidden until then.
    void setBlockNames(BlockOfEntry blockOf);
    /// Chooses the next row, or with -1 the one before, and round again.
    void step(int direction);
    /// Makes a row of the comparison's changes current, without reporting it as chosen. kNone makes none current.
    void showRow(Index row);
    VerdictBar* verdictBar() const { return m_verdict; }

Q_SIGNALS:
    void entryChosen(const irscope::DiffEntry& entry);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void fillTable();
    void fitColumns();

    std::shared_ptr<const DiffChangeList> m_changes;
    BlockOfEntry m_blockOf;
    Range m_shown; ///< the changes' rows that the table has
    QLabel* m_summary;
    QComboBox* m_kinds;
    VerdictBar* m_verdict;
    LazyTable* m_table;
    QLabel* m_nothing;
};

} // namespace irscope

#pragma once

#include "views/batch/batch_table.h"

#include <QWidget>

class QActionGroup;
class QCheckBox;
class QLabel;
class QLineEdit;
class QMenu;
class QProgressBar;
class QPushButton;
class QSortFilterProxyModel;
class QTableView;

namespace irscope {

/// The batch table, with the choices for its rows above it and the output folder below.
class BatchView : public QWidget {
    Q_OBJECT

public:
    explicit BatchView(QWidget* parent = nullptr);

    BatchTable& table() { return m_table; }
    /// As it was typed.
    QString outputFolder() const;
    void setOutputFolder(const QString& path);
    bool verifies() const;
    /// Nothing can be chosen between these two.
    void showRun(qint64 done, qint64 total);
    void endRun();
    /// Brings the summary and the buttons up to date with the table.
    void refresh();

Q_SIGNALS:
    void filesRequested();
    void folderRequested();
    void outputFolderRequested();
    void runRequested();
    void cancelRequested();
    void reportRequested();
    void rowOpened(int row);

private:
    void setUpRows();
    void arrange();
    std::vector<int> selectedRows() const;
    /// -1 unless one is selected.
    int currentRow() const;
    void fillConversionMenu();
    void askForOptions(const Conversion& conversion);

    BatchTable m_table;
    bool m_isRunning = false;
    QSortFilterProxyModel* m_sorted;
    QTableView* m_rows;
    QMenu* m_conversionMenu;
    QActionGroup* m_conversionChoices;
    QPushButton* m_addFiles;
    QPushButton* m_addFolder;
    QPushButton* m_conversion;
    QPushButton* m_options;
    QPushButton* m_open;
    QLabel* m_summary;
    QLabel* m_details;
    QLineEdit* m_folder;
    QPushButton* m_choose;
    QCheckBox* m_verify;
    QProgressBar* m_progress;
    QPushButton* m_run;
    QPushButton* m_cancel;
    QPushButton* m_report;
};

} // namespace irscope

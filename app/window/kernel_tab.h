#pragma once

#include "app/window/tab.h"

namespace irscope {

class FilterTable;

/// A folder of TBE kernels as a table that fills in the background.
class KernelTab : public Tab {
    Q_OBJECT

public:
    explicit KernelTab(QString folder, QWidget* parent = nullptr);

    QString path() const override { return m_folder; }

private:
    void readMore();

    QString m_folder;
    QStringList m_files;
    qint64 m_mismatches = 0;
    FilterTable* m_table;
};

} // namespace irscope

#pragma once

#include "model/analysis/timed_graph.h"
#include "views/panels/lazy_table.h"

namespace irscope {

class FilterTable;

/// What the panel shows. Made off the GUI thread.
struct TimingRows {
    TimedGraphPtr timed;
    std::vector<LazyTable::Row> rows; ///< by entry
};

TimingRows timingRows(const TimedGraphPtr& timed);

/// The nodes with their times, and the rows that have no node.
class TimingsPanel : public QWidget {
    Q_OBJECT

public:
    explicit TimingsPanel(TimingRows content, QWidget* parent = nullptr);

Q_SIGNALS:
    void nodeChosen(irscope::Index node);
    void removalRequested();

private:
    void fill(bool isUnmatchedOnly);

    TimingRows m_content;
    std::vector<Index> m_nodeOfRow;
    FilterTable* m_table;
};

} // namespace irscope

#pragma once

#include "model/analysis/accelerator.h"
#include "model/analysis/snapshot.h"
#include "views/canvas/canvas.h"
#include "views/panels/filter_table.h"
#include "views/review.h"

namespace irscope {

/// Which operators an accelerator would take, ready to show.
struct SupportTable {
    QString summary;
    std::vector<Index> nodes; ///< by row
    std::vector<LazyTable::Row> rows;
    std::vector<QColor> badges; ///< by node
};

/// By node of the source, for a review that has partitioned it; otherwise none. A region has a colour and the last
/// digit of its number, and the host's operators have an H.
std::vector<NodeMark> placementMarks(const ReviewPtr& review);

/// Slow, so not for the GUI thread.
SupportTable supportTable(const Accelerator& accelerator, const Snapshot& snapshot, Progress& progress);

/// The table that goes with the canvas's support badges.
class SupportPanel : public FilterTable {
    Q_OBJECT

public:
    explicit SupportPanel(QWidget* parent = nullptr);

    void setTable(SupportTable table);

Q_SIGNALS:
    void nodeChosen(irscope::Index node);

private:
    std::vector<Index> m_nodes;
};

} // namespace irscope

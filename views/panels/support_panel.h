#pragma once

#include "model/analysis/accelerator.h"
#include "model/analysis/snapshot.h"
#include "views/canvas/canvas.h"
#include "views/panels/filter_table.h"

namespace irscope {

/// Which operators an accelerator would take, ready to show.
struct SupportTable {
    QString summary;
    std::vector<Index> nodes; ///< by row
    std::vector<LazyTable::Row> rows;
    std::vector<NodeMark> marks; ///< by node
};

/// By node. A region has a colour and the last digit of its number, and the host's operators have an H.
std::vector<NodeMark> placementMarks(const DevicePlacement& placement, const Graph& graph);

/// Slow, so not for the GUI thread.
SupportTable supportTable(const Accelerator& accelerator, const Snapshot& snapshot, Progress& progress);

/// The table that goes with the canvas's marks of regions.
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

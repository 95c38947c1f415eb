#pragma once

#include "model/analysis/snapshot.h"
#include "views/canvas/canvas.h"
#include "views/review.h"

#include <QObject>

namespace irscope {

class SupportPanel;
class Tab;
class TotalsPanel;
class WeightsPanel;
class Workspace;

/// The panels that compute something about a graph, and only when they are looked at.
class AnalysisPanels : public QObject {
public:
    AnalysisPanels(Tab& tab, Workspace& workspace);

    void setSnapshot(const SnapshotPtr& snapshot);
    void showTotals();
    void showWeights();
    bool showsSupport() const { return m_support != nullptr; }
    void toggleSupport();
    /// Marks the regions of an export that has partitioned the model. Null if no review is pending.
    void setPendingReview(const ReviewPtr& review);

private:
    void countTotals();
    void measureTensor();
    void exportTensor();
    void forecastSupport();
    void showMarks();

    Tab& m_tab;
    Workspace& m_workspace;
    SnapshotPtr m_snapshot;
    TotalsPanel* m_totals;
    WeightsPanel* m_weights;
    SupportPanel* m_support = nullptr;
    std::vector<NodeMark> m_forecastMarks;
    std::vector<NodeMark> m_reviewMarks;
};

} // namespace irscope

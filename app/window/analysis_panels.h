#pragma once

#include "model/analysis/snapshot.h"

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

private:
    void countTotals();
    void measureTensor();
    void exportTensor();
    void forecastSupport();

    Tab& m_tab;
    Workspace& m_workspace;
    SnapshotPtr m_snapshot;
    TotalsPanel* m_totals;
    WeightsPanel* m_weights;
    SupportPanel* m_support = nullptr;
};

} // namespace irscope

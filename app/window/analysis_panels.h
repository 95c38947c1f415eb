#pragma once

#include "model/analysis/snapshot.h"
#include "model/analysis/stored_weights.h"

#include <QObject>

namespace irscope {

class Inspector;
class Jobs;
class SupportPanel;
class Tab;
class TotalsPanel;
class WeightsPanel;
class Workspace;

/// Counts the costs that the inspector asks for. Two inspectors of one tab need jobs of different names.
void answerFactRequests(Inspector& inspector, Jobs& jobs, const QString& job);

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
    void listWeights();
    void measureTensor(const std::shared_ptr<const Tensor>& tensor);
    void saveWeights(const std::vector<StoredWeight>& weights, bool isSingle);
    void forecastSupport();

    Tab& m_tab;
    Workspace& m_workspace;
    SnapshotPtr m_snapshot;
    TotalsPanel* m_totals;
    WeightsPanel* m_weights;
    SupportPanel* m_support = nullptr;
};

} // namespace irscope

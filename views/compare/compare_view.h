#pragma once

#include "views/canvas/heat_legend.h"
#include "views/compare/compare_scenes.h"
#include "views/compare/compare_search.h"

#include <QSplitter>

class QCheckBox;
class QLabel;
class QToolButton;

namespace irscope {

class CompareInspector;
class Inspector;
class DifferencesPanel;
class VerdictBar;
struct Verification;

/// Two canvases that move together and an inspector, above the list of their differences.
class CompareView : public QSplitter {
    Q_OBJECT

public:
    explicit CompareView(QWidget* parent = nullptr);

    void setComparison(Comparison comparison, const BothSides<QString>& names);
    /// The answer to scenesRequested().
    void setScenes(BothSides<CompareSide> sides);
    /// Of the comparison on show. Goes to the first divergence, unless the user has gone somewhere since it came.
    void setVerification(const Verification& verification, BothSides<Heat> errors);
    void forgetVerification();
    void fit();

    const Comparison& comparison() const { return m_comparison; }
    const CompareRequest& request() const { return m_request; }
    Canvas* canvas(int side) const { return m_canvases.at(side); }
    VerdictBar* verdictBar() const;
    Inspector* inspector() const;
    CompareSearch* search() const { return m_search; }
    const BothSides<Index>& selection() const { return m_selection; }

Q_SIGNALS:
    void scenesRequested();
    void swapRequested();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QWidget* makeBar();
    QWidget* makeSide(int side);
    const Graph& graphOf(int side) const;
    Index partnerOf(int side, Index node) const;
    BothSides<Index> withPartner(int side, Index node) const;
    void requestScenes();
    /// Whether that is another function than the one on show.
    bool requestFunction(int side, Index function);
    void showFunction(int side, Index function);
    void showEntry(const DiffEntry& entry);
    void showNodes(BothSides<Index> nodes);
    void showNodesAndRow(BothSides<Index> nodes);
    void select(BothSides<Index> nodes);
    void showErrors();
    void revealSelection();
    void unfold(int side, Index fold);
    void follow(int leader);

    Comparison m_comparison;
    CompareRequest m_request;
    BothSides<QString> m_names;
    BothSides<Index> m_selection{kNone, kNone};
    BothSides<Index> m_selectionBeforeVerifying{kNone, kNone};
    BothSides<Heat> m_errors;
    BothSides<std::vector<Fold>> m_folds;
    /// From a point of the first picture to its like in the second, as last measured.
    QPointF m_offset;
    bool m_isFollowing = false;
    bool m_hasChosenFolding = false;

    BothSides<Canvas*> m_canvases{};
    BothSides<HeatLegend*> m_legends{};
    BothSides<QLabel*> m_titles{};
    QToolButton* m_out = nullptr;
    QCheckBox* m_foldsUnchanged = nullptr;
    QCheckBox* m_showsErrors = nullptr;
    CompareSearch* m_search;
    CompareInspector* m_inspector;
    DifferencesPanel* m_differences;
};

} // namespace irscope

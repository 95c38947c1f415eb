#pragma once

#include "views/compare/compare_scenes.h"

#include <QWidget>

class QTabBar;

namespace irscope {

class Inspector;

/// The inspector, with a tab for each of the two graphs.
class CompareInspector : public QWidget {
    Q_OBJECT

public:
    explicit CompareInspector(QWidget* parent = nullptr);

    /// Without nodes it describes the models. Stays on its side if that has something to show.
    void describe(const Comparison& comparison, BothSides<Index> functions, BothSides<Index> nodes);
    void setSide(int side);
    Inspector* inspector() const { return m_inspector; }

Q_SIGNALS:
    void nodeChosen(int side, irscope::Index node);
    void functionChosen(int side, irscope::Index function);

private:
    void refresh();

    BothSides<SnapshotPtr> m_snapshots;
    BothSides<Index> m_functions{kNone, kNone};
    BothSides<Index> m_nodes{kNone, kNone};
    QTabBar* m_sides;
    Inspector* m_inspector;
};

} // namespace irscope

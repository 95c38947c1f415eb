#pragma once

#include "model/analysis/blocks.h"
#include "model/analysis/snapshot.h"

#include <QTreeView>

namespace irscope {

/// The functions, and in each the model's blocks, with their shapes, parameters and shares of the MACs. Rows are
/// numbered as in BlockTree, so a function's number is its own.
class OutlineView : public QTreeView {
    Q_OBJECT

public:
    explicit OutlineView(QWidget* parent = nullptr);

    /// `blocks` is null until they have been found.
    void setOutline(const SnapshotPtr& snapshot, const BlockTreePtr& blocks);
    /// Makes the row current without reporting it as chosen. kNone makes none current.
    void showBlock(Index block);

Q_SIGNALS:
    /// By click or by key.
    void blockChosen(irscope::Index block);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
    void mousePressEvent(QMouseEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;

private:
    class Model;
    class Delegate;

    Model* m_model;
    bool m_isQuiet = false;
};

} // namespace irscope

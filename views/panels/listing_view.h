#pragma once

#include "model/document/document.h"

#include <QPlainTextEdit>

namespace irscope {

/// Source text beside the graph, highlighted, whose lines are linked with records.
class ListingView : public QPlainTextEdit {
    Q_OBJECT

public:
    explicit ListingView(QWidget* parent = nullptr);

    void setListing(Listing listing);
    /// Marks the record's lines and scrolls to the first. kNone marks none.
    void showRecord(Index record);

Q_SIGNALS:
    void recordChosen(irscope::Index record);

protected:
    void changeEvent(QEvent* event) override;

private:
    Index recordAtCursor() const;
    void highlightVisibleLines();

    std::vector<Index> m_recordOfLine;
    bool m_isMovingCursor = false;
};

} // namespace irscope

#pragma once

#include <QLineEdit>

namespace irscope {

/// Where a search for nodes is typed. Enter and the arrow keys step through the matches, and Escape ends it.
class SearchField : public QLineEdit {
    Q_OBJECT

public:
    /// `hint` is the second line of the tooltip.
    SearchField(const QString& title, const QString& hint);

    /// Takes the focus, so that typing replaces the last search.
    void start();

Q_SIGNALS:
    /// 1 for the next match, and -1 for the one before.
    void stepped(int direction);
    void dismissed();

protected:
    void keyPressEvent(QKeyEvent* event) override;
};

} // namespace irscope

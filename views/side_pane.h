#pragma once

#include <QObject>

class QAbstractButton;
class QSplitter;

namespace irscope {

/// A pane at one end of a splitter of two, which can give its room to the other and take it back.
class SidePane : public QObject {
public:
    /// The button shows while the pane is closed, and opens it.
    SidePane(QSplitter& splitter, int index, int usualWidth, QAbstractButton& opener);

    bool isOpen() const;
    /// As the user asks.
    void setOpen(bool isWanted);
    /// Its width when it is open, or 0 if the user has closed it.
    int wantedWidth() const;
    /// Closes it for lack of room, unless the user is working in it.
    void giveWay();
    /// Opens it if it gave way.
    void comeBack();

    /// The width that it gave up for lack of room, or 0.
    int yieldedWidth() const { return isOpen() ? 0 : m_yielded; }
    /// After the splitter's state was restored.
    void restore(int yielded);

private:
    void resizeTo(int width);

    QSplitter& m_splitter;
    QAbstractButton& m_opener;
    int m_index;
    int m_usualWidth;
    int m_yielded = 0;
};

} // namespace irscope

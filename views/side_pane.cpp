#include "views/side_pane.h"

#include <QAbstractButton>
#include <QApplication>
#include <QSplitter>

namespace irscope {

SidePane::SidePane(QSplitter& splitter, int index, int usualWidth, QAbstractButton& opener)
    : QObject(&splitter)
    , m_splitter(splitter)
    , m_opener(opener)
    , m_index(index)
    , m_usualWidth(usualWidth)
{
    splitter.setCollapsible(index, true);
    opener.hide();
    connect(&opener, &QAbstractButton::clicked, this, [this] { setOpen(true); });
    connect(&splitter, &QSplitter::splitterMoved, this, [this] {
        m_yielded = 0;
        m_opener.setVisible(!isOpen());
    });
}

bool SidePane::isOpen() const
{
    return m_splitter.sizes().at(m_index) > 0;
}

void SidePane::setOpen(bool isWanted)
{
    if (isWanted != isOpen())
        resizeTo(!isWanted ? 0 : m_yielded ? m_yielded : m_usualWidth);
    m_yielded = 0;
}

int SidePane::wantedWidth() const
{
    return isOpen() ? m_splitter.sizes().at(m_index) : m_yielded;
}

void SidePane::giveWay()
{
    if (isOpen() && !m_splitter.widget(m_index)->isAncestorOf(QApplication::focusWidget())) {
        m_yielded = wantedWidth();
        resizeTo(0);
    }
    m_opener.setVisible(!isOpen());
}

void SidePane::comeBack()
{
    if (m_yielded)
        setOpen(true);
    m_opener.setVisible(!isOpen());
}

void SidePane::restore(int yielded)
{
    m_yielded = yielded;
}

void SidePane::resizeTo(int width)
{
    QList<int> sizes = m_splitter.sizes();
    sizes[1 - m_index] += sizes[m_index] - width;
    sizes[m_index] = width;
    m_splitter.setSizes(sizes);
    m_opener.setVisible(width == 0);
}

} // namespace irscope

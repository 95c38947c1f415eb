#pragma once

#include <QList>

class QWidget;

namespace irscope {

/// The controls inside that Tab can reach, in reading order. Qt's own order is that of their making, and a container
/// that hands its focus on cuts it short.
QList<QWidget*> tabStopsIn(const QWidget& container);
/// Of those, the canvases, lists and texts.
QList<QWidget*> panesIn(const QWidget& container);
/// To the next or the previous of `stops`, around the end. False if there is none.
bool stepFocus(const QWidget& window, const QList<QWidget*>& stops, bool goesForward);
/// Frames the pane that has the focus, once the keyboard has moved the focus in that window.
void showFocusIn(QWidget& window);
/// The table with the focus if it can be sorted, else the first that can, offers its columns in a menu.
void offerSorting(const QWidget& container);

} // namespace irscope

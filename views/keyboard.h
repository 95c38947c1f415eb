#pragma once

#include <QList>

class QWidget;

namespace irscope {

enum class Stops { Controls, Panes };

/// The canvases, lists and texts inside that Tab can reach, in reading order.
QList<QWidget*> panesIn(const QWidget& container);
/// To the next or the previous one in reading order, around the end. False if there is none.
bool stepFocus(QWidget& window, Stops wanted, bool goesForward);
/// Frames the pane that has the focus, once the keyboard has moved the focus in that window.
void showFocusIn(QWidget& window);
/// The table with the focus if it can be sorted, else the first that can, offers its columns in a menu.
void offerSorting(const QWidget& container);

} // namespace irscope

#pragma once

#include <QStringList>

class QLabel;
class QWidget;

namespace irscope {

/// A file's text for a place that reads HTML.
QString htmlText(const QString& text);
/// For a menu, a tab or a button, which would take an ampersand for the mark of its key.
QString menuText(const QString& text);
/// Qt guesses whether a tooltip is HTML, so say that it is. Empty lines are left out.
QString plainToolTip(const QStringList& lines);
/// A label that never reads its text as markup.
QLabel* plainLabel(const QString& text = {}, QWidget* parent = nullptr);
/// A message as a sentence: with a full stop, and a capital unless it starts with a name.
QString sentence(const QString& clause);

} // namespace irscope

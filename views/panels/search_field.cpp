#include "views/panels/search_field.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QKeyEvent>

namespace irscope {

SearchField::SearchField(const QString& title, const QString& hint)
{
    setAccessibleName(title);
    setPlaceholderText(title);
    setToolTip(plainToolTip({u"Names, operators, attributes, shapes and dtypes (Ctrl+F)"_s, hint}));
    addAction(themedIcon(u"search"_s), LeadingPosition);
    setClearButtonEnabled(true);
}

void SearchField::start()
{
    setFocus();
    selectAll();
}

void SearchField::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Down:
    case Qt::Key_Up:
        Q_EMIT stepped(event->key() == Qt::Key_Up || event->modifiers() & Qt::ShiftModifier ? -1 : 1);
        break;
    case Qt::Key_Escape:
        clear();
        Q_EMIT dismissed();
        break;
    default:
        QLineEdit::keyPressEvent(event);
    }
}

} // namespace irscope

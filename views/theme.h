#pragma once

#include <QColor>
#include <QIcon>
#include <QPalette>

namespace irscope {

/// The colours that a palette does not have.
struct Theme {
    QColor canvas;
    QColor box;
    QColor border;
    QColor text;
    QColor dimText;
    QColor edge;
    QColor accent;
    QColor inputFill;
    QColor inputBorder;
    QColor outputFill;
    QColor outputBorder;
    QColor error;
    QColor warning;
    QColor added;

    static const Theme& light();
    static const Theme& dark();
    static const Theme& of(const QPalette& palette);
};

/// For users who choose a theme other than the desktop's.
QPalette applicationPalette(bool isDark);

/// One of resources/icons, drawn in the text colour of the moment and sharp at any scale.
QIcon themedIcon(const QString& name);

} // namespace irscope

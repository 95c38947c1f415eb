#pragma once

#include "views/canvas/heat.h"

#include <QRect>

class QFont;
class QPainter;

namespace irscope {

struct Theme;

QSize legendSize(const Heat& heat, const QFont& font);
/// In the painter's font.
void paintLegend(QPainter& painter, const Heat& heat, const Theme& theme, const QRect& rect);

} // namespace irscope

#pragma once

#include "views/report/report.h"

#include <QRectF>

class QPainter;

namespace irscope {

/// `area`, in scene units, lands at the painter's origin.
void paintReportPicture(QPainter& painter, const ReportPicture& picture, const QRectF& area, double scale);
/// An `svg` element for a web page. Over each box lies a `rect` whose title has a line for each fact of its node.
QString inlineSvgOf(const ReportPicture& picture);
/// The same at its own size, and with nothing to click.
QString stillSvgOf(const ReportPicture& picture, const QString& label);
/// Cuts the picture into parts of at most that size, row by row, and between boxes where it can. Blank parts are
/// left out.
std::vector<QRectF> tilesOf(const IndexedScene& scene, QSizeF size);

} // namespace irscope

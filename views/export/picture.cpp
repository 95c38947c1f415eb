#include "views/export/picture.h"

#include "model/core/text.h"
#include "views/canvas/scene_painter.h"
#include "views/export/dot_writer.h"
#include "views/export/geometry_writer.h"
#include "views/format_by_extension.h"

#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

/// What common viewers and QPainter still handle.
constexpr double kLongestImageSide = 32000;
constexpr double kMostImagePixels = 200e6;
constexpr double kLeastImageScale = 0.02;
constexpr double kLeastLegibleScale = 0.5;
/// Images small enough get two pixels a unit, for sharp text.
constexpr double kSharpScale = 2;
constexpr double kMostSharpPixels = 24e6;
/// The PDF format's limit, in points.
constexpr double kLongestPageSide = 14400;
constexpr int kMostPages = 500;

QString sizeText(const QRectF& bounds)
{
    return u"%1 by %2"_s.arg(qRound64(bounds.width())).arg(qRound64(bounds.height()));
}

Failure tooLarge(const QRectF& bounds, const QString& format)
{
    return Failure(
        u"the picture is %1 units, too large for %2; SVG, DOT and JSON have no limit"_s.arg(sizeText(bounds), format));
}

void paintArea(QPainter& painter, const IndexedScene& scene, const QRectF& area, double scale)
{
    painter.fillRect(QRectF({0, 0}, area.size() * scale), Qt::white);
    ScenePainter(painter, scene, Theme::light(), area, scale).paintScene();
}

QString titleOf(const Scene& scene)
{
    return printable(scene.snapshot->graph.functions[scene.function].name);
}

void writeSvg(Scene plain, QIODevice& device, std::vector<Diagnostic>& /*notes*/, Progress& /*progress*/)
{
    const IndexedScene scene(std::move(plain));
    QSvgGenerator generator;
    generator.setOutputDevice(&device);
    generator.setResolution(96);
    generator.setSize(scene.bounds().size().toSize());
    generator.setViewBox(QRectF({0, 0}, scene.bounds().size()));
    generator.setTitle(u"Graph"_s); // Qt 6.4 writes these two unescaped, so no name goes in
    generator.setDescription(u"Drawn by irscope"_s);
    QPainter painter(&generator);
    paintArea(painter, scene, scene.bounds(), 1);
}

void writePng(Scene plain, QIODevice& device, std::vector<Diagnostic>& notes, Progress& /*progress*/)
{
    const IndexedScene scene(std::move(plain));
    const QRectF bounds = scene.bounds();
    const double area = bounds.width() * bounds.height();
    const double largest =
        std::min(kLongestImageSide / std::max(bounds.width(), bounds.height()), std::sqrt(kMostImagePixels / area));
    const bool isSmall = largest >= kSharpScale && area * kSharpScale * kSharpScale <= kMostSharpPixels;
    const double scale = isSmall ? kSharpScale : std::min(largest, 1.0);
    if (scale < kLeastImageScale)
        throw tooLarge(bounds, u"PNG"_s);
    if (scale < 1) {
        notes.push_back(
            {Severity::Warning,
             {},
             u"the picture is %1 units, so it was scaled to %2%%3; SVG and PDF keep it whole"_s.arg(sizeText(bounds))
                 .arg(qRound(scale * 100))
                 .arg(scale < kLeastLegibleScale ? u", too small to read"_s : QString())});
    }
    QImage image((bounds.size() * scale).toSize().expandedTo({1, 1}), QImage::Format_RGB32);
    if (image.isNull())
        throw std::bad_alloc();
    image.fill(Qt::white);
    {
        QPainter painter(&image);
        paintArea(painter, scene, bounds, scale);
    }
    if (!image.save(&device, "PNG"))
        throw Failure(u"cannot be written: %1"_s.arg(device.errorString()));
}

void writePdf(Scene plain, QIODevice& device, std::vector<Diagnostic>& notes, Progress& progress)
{
    const IndexedScene scene(std::move(plain));
    const QRectF bounds = scene.bounds();
    const double columns = std::ceil(bounds.width() / kLongestPageSide);
    const double rows = std::ceil(bounds.height() / kLongestPageSide);
    if (columns * rows > kMostPages)
        throw tooLarge(bounds, u"%1 PDF pages"_s.arg(kMostPages));
    const auto pages = static_cast<int>(columns * rows);
    if (pages > 1)
        notes.push_back(
            {Severity::Note, {}, u"the picture is larger than a PDF page can be, so it takes %1"_s.arg(pages)});

    const QSizeF page(std::ceil(bounds.width() / columns), std::ceil(bounds.height() / rows));
    QPdfWriter writer(&device);
    writer.setTitle(titleOf(scene));
    writer.setCreator(u"irscope"_s);
    writer.setResolution(72);
    writer.setPageSize(QPageSize(page, QPageSize::Point, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    for (int number = 0; number < pages; ++number) {
        progress.report(number, pages);
        if (number)
            writer.newPage();
        const auto [row, column] = std::div(number, static_cast<int>(columns));
        paintArea(painter, scene, {bounds.topLeft() + QPointF(column * page.width(), row * page.height()), page}, 1);
    }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is PictureFormat's
void writeDot(Scene scene, QIODevice& device, std::vector<Diagnostic>& /*notes*/, Progress& /*progress*/)
{
    writeAll(device, viewOf(dotOf(scene)));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is PictureFormat's
void writeGeometryJson(Scene scene, QIODevice& device, std::vector<Diagnostic>& /*notes*/, Progress& /*progress*/)
{
    writeGeometry(scene, device);
}

} // namespace

const std::vector<PictureFormat>& pictureFormats()
{
    static const std::vector<PictureFormat> all{
        {u"svg"_s, u"SVG picture"_s, writeSvg},
        {u"png"_s, u"PNG picture"_s, writePng},
        {u"pdf"_s, u"PDF document"_s, writePdf},
        {u"dot"_s, u"Graphviz source"_s, writeDot},
        {u"json"_s, u"Geometry as JSON"_s, writeGeometryJson},
    };
    return all;
}

const PictureFormat& pictureFormatOf(const QString& path)
{
    return formatByExtension(pictureFormats(), path, u"picture"_s);
}

} // namespace irscope

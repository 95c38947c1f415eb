#include "views/report/report_picture.h"

#include "model/analysis/inferred_types.h"
#include "model/core/text.h"
#include "views/canvas/scene_painter.h"
#include "views/panels/rich_text.h"
#include "views/report/source_paths.h"

#include <QBuffer>
#include <QPainter>
#include <QRegularExpression>
#include <QSvgGenerator>

namespace irscope {
namespace {

constexpr std::size_t kMostFactsOfAKind = 60;

const ReportPicture::Mark* markOf(const ReportPicture& picture, Index box)
{
    const SceneBox& shown = picture.scene->boxes[box];
    const auto found = picture.marks.constFind(shown.node);
    return shown.style == SceneBox::Style::Folded || found == picture.marks.cend() ? nullptr : &*found;
}

/// Qt repeats the painter's whole state for each shape, and also where it draws none.
QString shapesOf(const ReportPicture& picture)
{
    static const QRegularExpression emptyGroup(u"<g[^>]*>\\s*</g>\\s*"_s);
    static const QRegularExpression usualState(
        u"\\s+(?:(?:fill-opacity|stroke-opacity|stroke-width)=\"1\"|transform=\"matrix\\(1,0,0,1,0,0\\)\""
        "|font-style=\"normal\"|font-family=\"[^\"]*\"|vector-effect=\"none\"|stroke-linejoin=\"bevel\")"_s);
    QBuffer buffer;
    {
        QSvgGenerator generator;
        generator.setOutputDevice(&buffer);
        generator.setResolution(96);
        QPainter painter(&generator);
        paintReportPicture(painter, picture, picture.scene->bounds(), 1);
    }
    QString svg = QString::fromUtf8(buffer.data());
    svg.truncate(svg.lastIndexOf(u"</svg>"));
    return svg.mid(svg.indexOf(u"<g ")).remove(emptyGroup).remove(usualState);
}

/// Without its closing tag.
QString openSvgOf(const ReportPicture& picture, const QString& attributes)
{
    const QRectF bounds = picture.scene->bounds();
    return u"<svg viewBox=\"0 0 %1 %2\" role=\"img\" "_s.arg(bounds.width()).arg(bounds.height()) + attributes
           + u" font-family=\"%1, Verdana, sans-serif\">\n"_s.arg(htmlText(QFontInfo(QFont()).family()))
           + shapesOf(picture);
}

/// A heading, then lines of a name and a value with a tab between. No printable text holds a tab.
QString detailsOf(const ReportPicture& picture, Index box)
{
    const Scene& scene = *picture.scene;
    const Graph& graph = scene.snapshot->graph;
    QString text;
    const auto add = [&](const QString& name, const QString& value) {
        if (!value.isEmpty())
            text += u'\n' + htmlText(name) + u":\t"_s + htmlText(value);
    };
    const auto addEach = [&](auto items, const QString& noun, const auto& addOne) {
        for (const auto& item : items.first(std::min(items.size(), kMostFactsOfAKind)))
            addOne(item);
        if (items.size() > kMostFactsOfAKind)
            add(u"not shown"_s, counted(items.size() - kMostFactsOfAKind, noun));
    };
    if (const Index fold = scene.boxes[box].fold; fold != kNone) {
        addEach(std::span(scene.folds[fold].nodes), u"node"_s,
                [&](Index member) { add(graph.nodes[member].id, graph.nodes[member].title()); });
        return htmlText(scene.boxes[box].title) + text;
    }
    const Node& node = scene.nodeOf(box);
    if (const ReportPicture::Mark* mark = markOf(picture, box))
        add(u"difference"_s, mark->meaning);
    add(u"time"_s, scene.timeOf(box));
    add(u"operator"_s, node.op);
    add(u"name"_s, node.name == node.id ? QString() : node.name);
    addEach(graph.attributesOf(node), u"attribute"_s, [&](const Attribute& attribute) {
        add(attribute.name, reportedValue(attribute.name, attribute.value.text(), picture.hidesPaths));
    });
    addEach(graph.operandsOf(node), u"input"_s, [&](const Operand& operand) {
        const Value* value = operand.value == kNone ? nullptr : &graph.values[operand.value];
        add(operand.role.isEmpty() ? u"input"_s : operand.role,
            value ? graph.nodes[value->producer].id + u' ' + markedTypeText(graph, value) : u"absent"_s);
    });
    addEach(graph.resultsOf(node), u"result"_s, [&](const Value& result) {
        add(u"result"_s, result.type == kNone ? u"type unknown"_s : explainedTypeText(graph, &result));
    });
    return htmlText(node.id) + text;
}

/// The furthest place up to `length` from `start` that crosses no box, unless that would waste half the length.
double cutAfter(const std::vector<QRectF>& boxes, double start, double length)
{
    static constexpr double kClearance = 12;
    double cut = start + length;
    for (bool hasMoved = true; hasMoved && cut > start + length / 2;) {
        hasMoved = false;
        for (const QRectF& box : boxes) {
            if (box.top() - kClearance < cut && cut < box.bottom()) {
                cut = box.top() - kClearance;
                hasMoved = true;
            }
        }
    }
    return cut > start + length / 2 ? cut : start + length;
}

} // namespace

void paintReportPicture(QPainter& painter, const ReportPicture& picture, const QRectF& area, double scale)
{
    ScenePainter scenePainter(painter, *picture.scene, Theme::light(), area, scale);
    scenePainter.paintScene();
    for (Index box = 0; box < picture.scene->boxes.size(); ++box) {
        if (const ReportPicture::Mark* mark = markOf(picture, box)) {
            scenePainter.paintMark(box, mark->color);
            scenePainter.paintSign(box, mark->color, mark->sign);
        }
    }
}

QString inlineSvgOf(const ReportPicture& picture)
{
    const IndexedScene& scene = *picture.scene;
    const QRectF bounds = scene.bounds();
    QString svg = openSvgOf(picture, u"aria-label=\"The graph\""_s);
    for (Index box = 0; box < scene.boxes.size(); ++box) {
        const QRectF rect = scene.layout.boxes[box].translated(-bounds.topLeft());
        svg += u"<rect class=\"node%1\" x=\"%2\" y=\"%3\" width=\"%4\" height=\"%5\" rx=\"5\">"_s
                   .arg(markOf(picture, box) ? u" marked"_s : QString())
                   .arg(rect.x())
                   .arg(rect.y())
                   .arg(rect.width())
                   .arg(rect.height());
        svg += u"<title>"_s + detailsOf(picture, box) + u"</title></rect>\n"_s;
    }
    return svg + u"</svg>"_s;
}

QString stillSvgOf(const ReportPicture& picture, const QString& label)
{
    const QString width = QString::number(picture.scene->bounds().width());
    return openSvgOf(picture, u"width=\"%1\" aria-label=\"%2\""_s.arg(width, htmlText(label))) + u"</svg>"_s;
}

std::vector<QRectF> tilesOf(const IndexedScene& scene, QSizeF size)
{
    const QRectF bounds = scene.bounds();
    std::vector<QRectF> boxes = scene.layout.boxes;
    for (Index box = 0; box < boxes.size(); ++box) {
        if (!scene.boxes[box].caption.isEmpty())
            boxes[box] |= scene.layout.captions[box];
    }
    for (const QRectF& frame : scene.layout.frames)
        boxes.emplace_back(frame.topLeft(), QSizeF(frame.width(), metrics::kTitleHeight));
    if (scene.heat)
        boxes.emplace_back(scene.legend);
    const auto endOf = [](const std::vector<QRectF>& obstacles, double start, double length, double last) {
        return start + length + 1 >= last ? last : cutAfter(obstacles, start, length);
    };
    std::vector<QRectF> tiles;
    for (double top = bounds.top(); top < bounds.bottom();) {
        const double bottom = endOf(boxes, top, size.height(), bounds.bottom());
        std::vector<QRectF> turned;
        for (const QRectF& box : boxes) {
            if (box.bottom() > top && box.top() < bottom)
                turned.emplace_back(box.topLeft().transposed(), box.size().transposed());
        }
        for (double left = bounds.left(); left < bounds.right();) {
            const double right = endOf(turned, left, size.width(), bounds.right());
            if (std::ranges::any_of(turned,
                                    [&](const QRectF& box) { return box.bottom() > left && box.top() < right; }))
                tiles.emplace_back(QPointF(left, top), QPointF(right, bottom));
            left = right;
        }
        top = bottom;
    }
    return tiles;
}

} // namespace irscope

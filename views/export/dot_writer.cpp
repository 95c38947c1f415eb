#include "views/export/dot_writer.h"

#include "model/analysis/inferred_types.h"
#include "model/core/text.h"
#include "views/canvas/heat.h"
#include "views/theme.h"

namespace irscope {
namespace {

/// Lines of plain text as one quoted string, in which dot expands no escape or entity but the line breaks.
QByteArray dotString(QStringList lines)
{
    for (QString& line : lines)
        line = printable(line).replace(u'\\', u"\\\\"_s).replace(u'"', u"\\\""_s).replace(u'&', u"&amp;"_s);
    return '"' + lines.join(u"\\n"_s).toUtf8() + '"';
}

QByteArray dotLook(const SceneBox& box, const QColor& heat)
{
    const Theme& theme = Theme::light();
    const auto fill = [](const QColor& color) { return "fillcolor=\"" + color.name().toLatin1() + '"'; };
    switch (box.style) {
    case SceneBox::Style::Operator:
    case SceneBox::Style::Block:
        return fill(heat.isValid() ? heat : QColor(box.color)) + ", fontcolor=white";
    case SceneBox::Style::Input:
        return fill(theme.inputFill) + ", shape=ellipse";
    case SceneBox::Style::Output:
        return fill(theme.outputFill) + ", shape=ellipse";
    default:
        return fill(theme.box);
    }
}

QByteArray dotBox(const Scene& scene, Index index)
{
    const SceneBox& box = scene.boxes[index];
    QStringList lines{box.title};
    if (!box.note.isEmpty())
        lines << box.note;
    for (const SceneRow& row : box.rows.of(scene.rows))
        lines << row.name + u' ' + row.value;
    return "  " + dotString({scene.idOf(index)}) + " [label=" + dotString(lines) + ", "
           + dotLook(box, scene.heatOf(index)) + "];\n";
}

/// Each frame is a cluster within its parent's.
QByteArray dotBoxes(const Scene& scene)
{
    std::vector<QByteArray> contents(scene.frames.size() + 1);
    const auto contentOf = [&](Index frame) -> QByteArray& {
        return frame == kNone ? contents.back() : contents[frame];
    };
    for (Index box = 0; box < scene.boxes.size(); ++box)
        contentOf(scene.boxes[box].frame) += dotBox(scene, box);
    for (Index frame = scene.frames.size(); frame-- > 0;) {
        contentOf(scene.frames[frame].parent) += "  subgraph cluster_" + QByteArray::number(frame)
                                                 + " {\n  label=" + dotString({scene.frames[frame].title}) + ";\n"
                                                 + std::exchange(contents[frame], {}) + "  }\n";
    }
    return contents.back();
}

QByteArray dotLegend(const Heat& heat)
{
    QStringList lines{heat.title};
    if (!heat.low.isEmpty())
        lines << u"from %1 (blue) to %2 (red)"_s.arg(heat.low, heat.high);
    for (const Heat::Key& key : heat.keys)
        lines << (key.color.isValid() ? key.color.name() + u": "_s + key.meaning : key.meaning);
    return "  graph [label=" + dotString(lines) + ", labelloc=t, fontname=\"sans-serif\"];\n";
}

} // namespace

QByteArray dotOf(const Scene& scene)
{
    QByteArray dot = "digraph " + dotString({scene.snapshot->graph.functions[scene.function].name}) + " {\n"
                     + "  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\", fontsize=11];\n"
                     + "  edge [fontname=\"sans-serif\", fontsize=9];\n";
    if (scene.isLeftToRight)
        dot += "  rankdir=LR;\n";
    if (scene.heat)
        dot += dotLegend(*scene.heat);
    dot += dotBoxes(scene);
    const Graph& graph = scene.snapshot->graph;
    for (Index edge = 0; edge < scene.edges.size(); ++edge) {
        dot += "  " + dotString({scene.idOf(scene.edges[edge].from)}) + " -> "
               + dotString({scene.idOf(scene.edges[edge].to)})
               + " [label=" + dotString({markedTypeText(graph, &graph.values[scene.valueOfEdge[edge]])}) + "];\n";
    }
    return dot + "}\n";
}

} // namespace irscope

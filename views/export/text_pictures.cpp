#include "views/export/text_pictures.h"

#include "model/analysis/inferred_types.h"
#include "model/core/parallel.h"
#include "model/core/source.h"
#include "model/core/text.h"
#include "model/document/document.h"
#include "views/canvas/heat.h"
#include "views/theme.h"

#include <QBuffer>
#include <QJsonValue>
#include <QStringEncoder>

#include <cstring>
#include <deque>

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

/// The node's id, with the frame's number if its function is drawn more than once.
QString idOf(const Scene& scene, Index box)
{
    const SceneBox& shown = scene.boxes[box];
    const QString& id = scene.nodeOf(box).id;
    return scene.boxOfNode[shown.node] == box ? id : u"%1 in %2"_s.arg(id).arg(shown.frame);
}

QByteArray dotBox(const Scene& scene, Index index)
{
    const SceneBox& box = scene.boxes[index];
    QStringList lines{box.title};
    if (!box.note.isEmpty())
        lines << box.note;
    for (const SceneRow& row : box.rows.of(scene.rows))
        lines << row.name + u' ' + row.value;
    return "  " + dotString({idOf(scene, index)}) + " [label=" + dotString(lines) + ", "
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

/// Gathers millions of short pieces, each of which would cost QByteArray::append() several calls into Qt.
class GeometryText {
public:
    GeometryText& append(QByteArrayView piece)
    {
        std::memcpy(roomFor(piece.size()), piece.data(), piece.size());
        m_size += piece.size();
        return *this;
    }
    void operator+=(QByteArrayView piece) { append(piece); }
    void operator+=(char character) { append({&character, 1}); }

    /// Ids hold nothing that needs an escape.
    GeometryText& appendId(const QString& id)
    {
        char* const start = roomFor(m_encoder.requiredSpace(id.size()));
        m_size += m_encoder.appendToBuffer(start, id) - start;
        return *this;
    }

    void appendNumber(double number)
    {
        constexpr std::size_t kLongestNumber = 32;
        char* const start = roomFor(kLongestNumber);
        const auto whole = static_cast<std::int64_t>(number);
        const std::to_chars_result end = static_cast<double>(whole) == number
                                             ? std::to_chars(start, start + kLongestNumber, whole)
                                             : std::to_chars(start, start + kLongestNumber, number);
        m_size += end.ptr - start;
    }

    void flushTo(QIODevice& device) { writeAll(device, {m_bytes.data(), std::exchange(m_size, 0)}); }

private:
    char* roomFor(std::size_t count)
    {
        if (m_size + count > m_bytes.size()) [[unlikely]]
            m_bytes.resize(2 * (m_size + count));
        return m_bytes.data() + m_size;
    }

    std::vector<char> m_bytes;
    std::size_t m_size = 0;
    QStringEncoder m_encoder{QStringEncoder::Utf8};
};

/// A QJsonDocument of 100,000 boxes and their routes would take longer to build than their layout. Each has a cache
/// line to itself, since threads fill them side by side.
class alignas(64) GeometryWriter {
public:
    explicit GeometryWriter(const Scene& scene)
        : m_scene(scene)
    {
    }

    void flushTo(QIODevice& device) { m_json.flushTo(device); }

    void putHead()
    {
        m_json += "{\"function\": " + compactJson(m_scene.snapshot->graph.functions[m_scene.function].name);
        putMember("width", m_scene.layout.size.width());
        putMember("height", m_scene.layout.size.height());
    }

    void putBox(Index box)
    {
        m_json.append(box ? ",\n" : "\n").append("{\"id\": \"").appendId(idOf(m_scene, box)) += '"';
        if (m_scene.boxes[box].fold != kNone)
            m_json += ", \"title\": " + compactJson(m_scene.boxes[box].title);
        putBlock(m_scene.blockOf(box));
        if (const QString time = m_scene.timeOf(box); !time.isEmpty())
            m_json += ", \"time\": " + compactJson(time);
        if (const QColor color = m_scene.heatOf(box); color.isValid())
            m_json += ", \"color\": " + compactJson(color.name());
        putPlace(m_scene.layout.boxes[box], m_scene.boxes[box].frame);
    }

    void putFrame(Index index)
    {
        const SceneFrame& frame = m_scene.frames[index];
        m_json.append(index ? ",\n" : "\n").append("{\"id\": ").append(frameId(index));
        m_json += ", \"node\": " + compactJson(m_scene.snapshot->graph.nodes[frame.node].id);
        m_json += ", \"title\": " + compactJson(frame.title);
        putBlock(frame.block);
        putPlace(m_scene.layout.frames[index], frame.parent);
    }

    void putEdge(Index edge)
    {
        const EdgeRoute& route = m_scene.layout.edges[edge];
        m_json.append(edge ? ",\n" : "\n").append("{\"from\": \"").appendId(idOf(m_scene, m_scene.edges[edge].from));
        m_json.append("\", \"to\": \"").appendId(idOf(m_scene, m_scene.edges[edge].to)) += '"';
        putLine("points", route.points);
        if (route.isCut()) {
            m_json += ", \"cut\": true";
            putLine("leaving_stub", route.leavingStub);
            putLine("entering_stub", route.enteringStub);
        }
        m_json += '}';
    }

private:
    void putMember(QByteArrayView key, double number)
    {
        m_json.append(", \"").append(key).append("\": ");
        m_json.appendNumber(number);
    }

    void putLine(QByteArrayView key, Range line)
    {
        m_json.append(", \"").append(key).append("\": [");
        for (QByteArrayView opening = "["; const QPointF& point : line.of(m_scene.layout.points)) {
            m_json += std::exchange(opening, QByteArrayView(", ["));
            m_json.appendNumber(point.x());
            m_json += ", ";
            m_json.appendNumber(point.y());
            m_json += ']';
        }
        m_json += ']';
    }

    /// Ends an object with its place, and the group around it.
    void putPlace(const QRectF& rect, Index frame)
    {
        putMember("x", rect.x());
        putMember("y", rect.y());
        putMember("width", rect.width());
        putMember("height", rect.height());
        if (frame != kNone)
            m_json += ", \"group\": " + frameId(frame);
        m_json += '}';
    }

    static QByteArray frameId(Index frame) { return "\"group " + QByteArray::number(frame) + '"'; }

    void putBlock(Index block)
    {
        if (block != kNone)
            m_json += ", \"block\": " + compactJson(m_scene.blocks->pathOf(block));
    }

    const Scene& m_scene;
    GeometryText m_json;
};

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
        dot += "  " + dotString({idOf(scene, scene.edges[edge].from)}) + " -> "
               + dotString({idOf(scene, scene.edges[edge].to)})
               + " [label=" + dotString({markedTypeText(graph, &graph.values[scene.valueOfEdge[edge]])}) + "];\n";
    }
    return dot + "}\n";
}

void writeGeometry(const Scene& scene, QIODevice& device)
{
    constexpr std::size_t kItemsInBatch = 1024;
    std::deque<GeometryWriter> writers;
    while (writers.size() < 8)
        writers.emplace_back(scene);
    const auto writeList = [&](std::string_view opening, std::size_t count, void (GeometryWriter::*put)(Index)) {
        writeAll(device, opening);
        for (std::size_t first = 0; first < count; first += writers.size() * kItemsInBatch) {
            forEachInParallel(std::min(writers.size(), (count - first - 1) / kItemsInBatch + 1),
                              [&](std::size_t batch) {
                                  const std::size_t start = first + batch * kItemsInBatch;
                                  for (Index item = start; item < std::min(start + kItemsInBatch, count); ++item)
                                      (writers[batch].*put)(item);
                              });
            for (GeometryWriter& writer : writers)
                writer.flushTo(device);
        }
    };
    writers.front().putHead();
    writers.front().flushTo(device);
    writeList(",\n\"nodes\": [", scene.boxes.size(), &GeometryWriter::putBox);
    writeList("\n],\n\"groups\": [", scene.frames.size(), &GeometryWriter::putFrame);
    writeList("\n],\n\"edges\": [", scene.edges.size(), &GeometryWriter::putEdge);
    writeAll(device, "\n]}\n");
}

QByteArray geometryOf(const Scene& scene)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    writeGeometry(scene, buffer);
    return buffer.data();
}

} // namespace irscope

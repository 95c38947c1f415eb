#include "views/export/geometry_writer.h"

#include "model/core/parallel.h"
#include "model/core/source.h"
#include "model/document/document.h"

#include <QJsonValue>
#include <QStringEncoder>

#include <charconv>
#include <cstring>
#include <deque>

namespace irscope {
namespace {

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
    void appendId(const QString& id)
    {
        char* const start = roomFor(m_encoder.requiredSpace(id.size()));
        m_size += m_encoder.appendToBuffer(start, id) - start;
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
        m_json.append(box ? ",\n" : "\n").append("{\"id\": ");
        putId(box);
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
        m_json.append(edge ? ",\n" : "\n").append("{\"from\": ");
        putId(m_scene.edges[edge].from);
        m_json += ", \"to\": ";
        putId(m_scene.edges[edge].to);
        putLine("points", route.points);
        if (route.isCut()) {
            m_json += ", \"cut\": true";
            putLine("leaving_stub", route.leavingStub);
            putLine("entering_stub", route.enteringStub);
        }
        m_json += '}';
    }

private:
    void putId(Index box)
    {
        m_json += '"';
        // A copy of the id would make the threads contend for its reference count.
        if (m_scene.isFirstBox(box))
            m_json.appendId(m_scene.nodeOf(box).id);
        else
            m_json.appendId(m_scene.idOf(box));
        m_json += '"';
    }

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

void writeGeometry(const Scene& scene, QIODevice& device)
{
    constexpr std::size_t kItemsInBatch = 1024;
    constexpr std::size_t kBatchesInRound = 14;
    // While one round's batches are filled, those of the round before are written.
    std::deque<GeometryWriter> filling;
    std::deque<GeometryWriter> full;
    while (full.size() < kBatchesInRound) {
        filling.emplace_back(scene);
        full.emplace_back(scene);
    }
    const auto flush = [&] {
        for (GeometryWriter& writer : full)
            writer.flushTo(device);
    };
    const auto writeList = [&](std::string_view opening, std::size_t count, void (GeometryWriter::*put)(Index)) {
        flush();
        writeAll(device, opening);
        for (std::size_t first = 0; first < count; first += kBatchesInRound * kItemsInBatch) {
            forEachInParallel(1 + kBatchesInRound, [&](std::size_t job) {
                if (job == 0)
                    return flush();
                const std::size_t start = first + (job - 1) * kItemsInBatch;
                for (Index item = start; item < std::min(start + kItemsInBatch, count); ++item)
                    (filling[job - 1].*put)(item);
            });
            filling.swap(full);
        }
    };
    full.front().putHead();
    writeList(",\n\"nodes\": [", scene.boxes.size(), &GeometryWriter::putBox);
    writeList("\n],\n\"groups\": [", scene.frames.size(), &GeometryWriter::putFrame);
    writeList("\n],\n\"edges\": [", scene.edges.size(), &GeometryWriter::putEdge);
    flush();
    writeAll(device, "\n]}\n");
}

} // namespace irscope

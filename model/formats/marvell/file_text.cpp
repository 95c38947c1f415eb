#include "model/formats/marvell/file_text.h"

#include "model/core/text.h"
#include "model/formats/marvell/layer.h"

#include <QtEndian>

namespace irscope::marvell {
namespace {

void appendIndented(QByteArray& text, const QJsonObject& object, qsizetype margin)
{
    // Qt indents by four. A string holds no raw line break, so each line starts outside one.
    const QByteArray wide = QJsonDocument(object).toJson();
    for (std::string_view rest = viewOf(wide); !rest.empty();) {
        const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
        text.append(margin, ' ').append(QByteArrayView(line.substr(line.find_first_not_of(' ') / 2)));
        rest.remove_prefix(line.size());
    }
}

/// A tensor's item in the consts file, but for its data.
QJsonObject summaryOf(const Tensor& tensor, const QByteArray& bytes)
{
    std::vector<std::int64_t> shape = tensor.shape;
    if (shape.size() == 1 || shape.size() == 3)
        shape.insert(shape.begin(), 1);
    float least = std::numeric_limits<float>::infinity();
    float most = -least;
    for (std::size_t at = 0; at + sizeof(float) <= viewOf(bytes).size(); at += sizeof(float)) {
        const auto element = qFromLittleEndian<float>(bytes.constData() + at);
        least = std::min(least, element);
        most = std::max(most, element);
    }
    return {{u"dtype"_s, tensor.dtype},
            {u"max"_s, realText(most)},
            {u"min"_s, realText(least)},
            {u"shape"_s, numbersJson(shape)}};
}

} // namespace

QByteArray indentedJson(const QJsonObject& root)
{
    QByteArray text;
    appendIndented(text, root, 0);
    return text;
}

QByteArray indentedJson(const NodeList& graph, Progress& progress)
{
    NodesWriter writer;
    for (Index node = 0; node < graph.size(); ++node) {
        progress.report(node, graph.size());
        writer.add(graph.node(node));
    }
    return std::move(writer).text(graph.rootWithoutNodes());
}

void NodesWriter::add(const QJsonObject& node)
{
    constexpr qsizetype kMargin = 4;
    if (!m_text.isEmpty())
        m_text.insert(m_text.size() - 1, ',');
    appendIndented(m_text, node, kMargin);
}

QByteArray NodesWriter::text(QJsonObject rootWithoutNodes) &&
{
    constexpr QByteArrayView kOpening = "\n  \"nodes\": [\n";
    rootWithoutNodes.insert("nodes"_L1, QJsonArray());
    const QByteArray around = indentedJson(rootWithoutNodes);
    const qsizetype inside = around.indexOf(kOpening) + kOpening.size();
    // Moved by hand, since prepend() would copy the nodes to fresh memory.
    const qsizetype size = m_text.size();
    m_text.append(around);
    std::shift_right(m_text.begin(), m_text.begin() + size + inside, inside);
    std::copy_n(around.begin(), inside, m_text.begin());
    return std::move(m_text);
}

QJsonObject ConstsWriter::add(const QString& name, const Tensor& tensor, const std::vector<std::int64_t>& shape)
{
    const QByteArray bytes = tensor.bytes(0, tensor.byteCount);
    QJsonObject summary = summaryOf(tensor, bytes);
    if (!shape.empty())
        summary.insert("shape"_L1, numbersJson(shape));
    QJsonObject item = summary;
    item.insert("data_base64"_L1, QLatin1StringView(bytes.toBase64()));
    m_text += m_names.isEmpty() ? "" : ",";
    m_text += indentedJson({{name, item}}).sliced(1).chopped(3);
    m_names.insert(name);
    return summary;
}

} // namespace irscope::marvell

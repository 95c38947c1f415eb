#include "model/formats/marvell/consts_document.h"

#include "model/core/text.h"
#include "model/formats/tvm/executor/node_list.h"

#include <QtNumeric>

namespace irscope::marvell {
namespace {

/// Returns what is wrong with the item, or nothing.
QString readTensor(const QJsonObject& item, Tensor& tensor)
{
    const auto shape = extentsIn(item["shape"_L1]);
    tensor.shape = shape.value_or(std::vector<std::int64_t>());
    tensor.dtype = item["dtype"_L1].toString();
    const QJsonValue data = item["data_base64"_L1];
    auto decoded = QByteArray::fromBase64Encoding(data.toString().toLatin1(), QByteArray::AbortOnBase64DecodingErrors);
    if (!data.isString() || !decoded)
        return u"its data_base64 is missing or not base64"_s;
    const auto bytes = std::make_shared<const QByteArray>(std::move(*decoded));
    tensor.stored = viewOf(*bytes);
    tensor.owner = bytes;
    tensor.byteCount = tensor.stored.size();

    const auto width = static_cast<qint64>(elementBytes(tensor.dtype));
    qint64 needed = tensor.elementCount();
    if (!width)
        return u"its dtype is missing or unknown"_s;
    if (!shape || needed < 0 || qMulOverflow(needed, width, &needed))
        return u"its shape is missing or no list of possible extents"_s;
    if (!wholeNumbers(item["shape"_L1]))
        return u"its shape has a number written as text"_s;
    if (needed != bytes->size())
        return u"it holds %1, but %2 takes %3"_s.arg(counted(bytes->size(), u"byte"_s), ValueType::of(tensor).text())
            .arg(needed);
    return item["min"_L1].isString() && item["max"_L1].isString() ? QString() : u"its min or max is no string"_s;
}

} // namespace

QString ConstsDocument::formatId() const
{
    return u"marvell"_s;
}

QString ConstsDocument::formatName() const
{
    return u"Marvell constants"_s;
}

bool holdsConsts(const Source& source)
{
    // A region without constants has the file "{}", which only its name tells from any other.
    if (!source.looksLikeJson() || !(source.mentionsKey("data_base64") || source.path().endsWith("-consts.json"_L1)))
        return false;
    const QJsonObject root = source.json().object();
    const auto isConstant = [](const QJsonValue& item) { return item.toObject().contains("data_base64"_L1); };
    return source.json().isObject() && (root.isEmpty() || std::any_of(root.begin(), root.end(), isConstant));
}

std::shared_ptr<const ConstsDocument> readConsts(const std::shared_ptr<const Source>& source, Progress& progress)
{
    progress.beginStage(u"Reading constants"_s);
    const QJsonObject root = source->json().object();
    std::vector<NamedTensor> tensors;
    std::vector<Diagnostic> problems;
    for (auto item = root.begin(); item != root.end(); ++item) {
        const auto position = static_cast<Index>(tensors.size());
        progress.report(position, root.size());
        const auto tensor = std::make_shared<Tensor>();
        if (const QString problem = readTensor(item.value().toObject(), *tensor); !problem.isEmpty())
            problems.push_back({Severity::Error, WeightsDocument::place(position, item.key()), problem, position});
        tensors.push_back({item.key(), tensor});
    }
    return std::make_shared<const ConstsDocument>(source, std::move(tensors), std::move(problems));
}

} // namespace irscope::marvell

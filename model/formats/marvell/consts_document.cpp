#include "model/formats/marvell/consts_document.h"

#include "model/core/text.h"
#include "model/formats/tvm/executor/node_list.h"

#include <QtNumeric>

namespace irscope::marvell {
namespace {

/// Returns what is wrong with the item, or nothing.
QString readTensor(JsonView item, Tensor& tensor)
{
    const QJsonValue extents = item["shape"].toValue();
    const auto shape = extentsIn(extents);
    tensor.shape = shape.value_or(std::vector<std::int64_t>());
    tensor.dtype = item["dtype"].toString();
    const JsonView data = item["data_base64"];
    const std::string_view text = data.utf8();
    auto decoded = QByteArray::fromBase64Encoding(QByteArray::fromRawData(text.data(), std::ssize(text)),
                                                  QByteArray::AbortOnBase64DecodingErrors);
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
    if (!wholeNumbers(extents))
        return u"its shape has a number written as text"_s;
    if (needed != bytes->size())
        return u"it holds %1, but %2 takes %3"_s.arg(counted(bytes->size(), u"byte"_s), ValueType::of(tensor).text())
            .arg(needed);
    return item["min"].isString() && item["max"].isString() ? QString() : u"its min or max is no string"_s;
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
    const JsonView root = source.jsonTree().root();
    const auto items = root.members();
    const auto isConstant = [](const JsonView::Member& item) { return !item.value["data_base64"].isUndefined(); };
    return root.isObject() && (items.isEmpty() || std::ranges::any_of(items, isConstant));
}

std::shared_ptr<const ConstsDocument> readConsts(const std::shared_ptr<const Source>& source, Progress& progress)
{
    progress.beginStage(u"Reading constants"_s);
    const auto items = source->jsonTree().root().members();
    std::vector<NamedTensor> tensors;
    std::vector<Diagnostic> problems;
    for (const JsonView::Member& item : items) {
        const auto position = static_cast<Index>(tensors.size());
        progress.report(position, items.size());
        const auto tensor = std::make_shared<Tensor>();
        if (const QString problem = readTensor(item.value, *tensor); !problem.isEmpty())
            problems.push_back({Severity::Error, WeightsDocument::place(position, item.name()), problem, position});
        tensors.push_back({item.name(), tensor});
    }
    return std::make_shared<const ConstsDocument>(source, std::move(tensors), std::move(problems));
}

} // namespace irscope::marvell

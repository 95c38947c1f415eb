#include "model/formats/onnx/wire.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <onnx/onnx_pb.h>

namespace irscope::onnx_format {
namespace {

enum WireType { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

constexpr int kGraphField = onnx::ModelProto::kGraphFieldNumber;
constexpr int kInitializerField = onnx::GraphProto::kInitializerFieldNumber;
constexpr int kRawDataField = onnx::TensorProto::kRawDataFieldNumber;
/// Far above any that ONNX has reached.
constexpr std::uint64_t kHighestIrVersion = 100;

struct WireField {
    std::uint64_t number = 0;
    int type = Varint;
    std::uint64_t value = 0; ///< or the length that the payload should have
    std::string_view payload;
    std::string_view whole;

    bool is(int wanted) const { return number == static_cast<std::uint64_t>(wanted) && type == Delimited; }
    bool isCutShort() const { return type != Varint && payload.size() < value; }
};

std::optional<std::uint64_t> takeVarint(std::string_view& bytes)
{
    std::uint64_t value = 0;
    for (int shift = 0; shift < 70 && !bytes.empty(); shift += 7) {
        const auto byte = static_cast<unsigned char>(bytes.front());
        bytes.remove_prefix(1);
        value |= std::uint64_t{byte & 127U} << shift;
        if (byte < 128)
            return value;
    }
    return std::nullopt;
}

/// Absent at the end, and where no field starts.
std::optional<WireField> takeField(std::string_view& bytes)
{
    std::string_view rest = bytes;
    const std::uint64_t tag = takeVarint(rest).value_or(0);
    WireField field{tag >> 3, static_cast<int>(tag & 7)};
    std::optional<std::uint64_t> value;
    if (field.type == Varint || field.type == Delimited)
        value = takeVarint(rest);
    else if (field.type == Fixed64 || field.type == Fixed32)
        value = field.type == Fixed64 ? 8 : 4;
    if (field.number == 0 || !value)
        return std::nullopt;
    field.value = *value;
    field.payload = rest.substr(0, field.type == Varint ? 0 : field.value);
    field.whole = bytes.substr(0, bytes.size() - rest.size() + field.payload.size());
    bytes.remove_prefix(field.whole.size());
    return field;
}

void appendVarint(std::string& bytes, std::uint64_t value)
{
    for (; value >= 128; value >>= 7)
        bytes += static_cast<char>(value | 128);
    bytes += static_cast<char>(value);
}

std::string headOfField(int number, std::size_t length)
{
    std::string head;
    appendVarint(head, number << 3 | Delimited);
    appendVarint(head, length);
    return head;
}

/// Every field of a graph is a string or a message.
bool startsLikeGraph(std::string_view bytes)
{
    const std::optional<WireField> first = takeField(bytes);
    return !first || (first->type == Delimited && first->number <= 16);
}

class ModelParser {
public:
    ModelParser(std::string_view file, Progress& progress)
        : m_file(file)
        , m_progress(progress)
    {
    }

    /// Merges all fields into the message but those of one number, which go to `take`.
    void mergeExcept(std::string_view bytes, google::protobuf::Message& message, int number,
                     const std::function<void(std::string_view)>& take) const
    {
        std::string_view pending = bytes;
        while (!bytes.empty()) {
            m_progress.report(bytes.data() - m_file.data(), m_file.size());
            const std::optional<WireField> field = takeField(bytes);
            if (!field)
                throw Failure(placeOf(bytes), u"the file is damaged: no protobuf field starts here"_s);
            if (field->isCutShort())
                throw Failure(placeOf(field->whole),
                              u"the file is cut short or damaged: a field takes %1 bytes, and %2 are left"_s.arg(
                                  QString::number(field->value), QString::number(field->payload.size())));
            if (!field->is(number))
                continue;
            merge(pending.substr(0, field->whole.data() - pending.data()), message);
            take(field->payload);
            pending = bytes;
        }
        merge(pending, message);
    }

private:
    QString placeOf(std::string_view part) const { return u"byte "_s + QString::number(part.data() - m_file.data()); }

    void merge(std::string_view bytes, google::protobuf::Message& message) const
    {
        if (bytes.empty())
            return;
        if (!std::in_range<int>(bytes.size()))
            throw Failure(placeOf(bytes), u"protobuf reads no message of more than 2 GB"_s);
        google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                      static_cast<int>(bytes.size()));
        if (!message.MergeFromCodedStream(&stream))
            throw Failure(placeOf(bytes), u"the %1 from here on is damaged, or nests more than 100 messages deep"_s.arg(
                                              QString::fromStdString(message.GetDescriptor()->name())));
    }

    std::string_view m_file;
    Progress& m_progress;
};

} // namespace

bool looksLikeModel(std::string_view bytes)
{
    using onnx::ModelProto;
    bool hasVersion = false;
    bool hasOpset = false;
    bool hasGraph = false;
    while (const std::optional<WireField> field = takeField(bytes)) {
        const bool isVersion = field->number == ModelProto::kIrVersionFieldNumber;
        const bool isNumber = isVersion || field->number == ModelProto::kModelVersionFieldNumber;
        if (field->number <= ModelProto::kOpsetImportFieldNumber && field->type != (isNumber ? Varint : Delimited))
            return false;
        if ((isVersion && field->value > kHighestIrVersion)
            || (field->is(kGraphField) && !startsLikeGraph(field->payload)))
            return false;
        // Text never holds the byte that starts the version.
        if (hasVersion && field->is(kGraphField))
            return true;
        if (field->isCutShort())
            return false;
        hasVersion = hasVersion || isVersion;
        hasOpset = hasOpset || field->is(ModelProto::kOpsetImportFieldNumber);
        hasGraph = hasGraph || field->is(kGraphField);
    }
    return bytes.empty() && hasGraph && (hasVersion || hasOpset);
}

std::vector<std::optional<std::string_view>> parseModel(std::string_view bytes, onnx::ModelProto& model,
                                                        Progress& progress)
{
    const ModelParser parser(bytes, progress);
    std::vector<std::optional<std::string_view>> rawData;
    parser.mergeExcept(bytes, model, kGraphField, [&](std::string_view graph) {
        parser.mergeExcept(graph, *model.mutable_graph(), kInitializerField, [&](std::string_view tensor) {
            rawData.emplace_back();
            parser.mergeExcept(tensor, *model.mutable_graph()->add_initializer(), kRawDataField,
                               [&](std::string_view data) { rawData.back() = data; });
        });
    });
    return rawData;
}

std::vector<std::string> piecesAroundRawData(std::string_view serialized,
                                             const std::vector<std::optional<std::size_t>>& lengths)
{
    std::vector<std::string> pieces(1);
    while (const std::optional<WireField> outer = takeField(serialized)) {
        if (!outer->is(kGraphField)) {
            pieces.back() += outer->whole;
            continue;
        }
        const std::size_t start = pieces.back().size();
        std::size_t graphLength = 0;
        std::size_t position = 0;
        std::string_view graph = outer->payload;
        while (const std::optional<WireField> field = takeField(graph)) {
            const std::optional<std::size_t> length = field->is(kInitializerField) ? lengths[position++] : std::nullopt;
            if (!length) {
                pieces.back() += field->whole;
                graphLength += field->whole.size();
                continue;
            }
            const std::string tensor = std::string(field->payload) + headOfField(kRawDataField, *length);
            const std::string head = headOfField(kInitializerField, tensor.size() + *length) + tensor;
            pieces.back() += head;
            graphLength += head.size() + *length;
            pieces.emplace_back();
        }
        pieces.front().insert(start, headOfField(kGraphField, graphLength));
    }
    return pieces;
}

} // namespace irscope::onnx_format

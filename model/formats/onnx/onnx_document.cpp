#include "model/formats/onnx/onnx_document.h"

#include "model/core/tensor_elements.h"
#include "model/core/text.h"
#include "model/formats/onnx/drawing.h"
#include "model/formats/onnx/linked_model.h"
#include "model/formats/onnx/message_values.h"
#include "model/formats/onnx/model_check.h"
#include "model/formats/onnx/wire.h"

#include <QDir>
#include <QFileInfo>

namespace irscope::onnx_format {
namespace {

/// Smaller ones stay in the model, since ONNX's shape inference reads no external data.
constexpr std::size_t kSmallestExternalTensor = 1024;
constexpr std::size_t kExternalAlignment = 64;
/// The tags and lengths that an initializer's raw data adds, at most.
constexpr std::int64_t kFramingBytes = 20;
constexpr std::size_t kMostTensorFaults = 200;

const std::string* externalEntry(const onnx::TensorProto& tensor, std::string_view key)
{
    for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
        if (entry.key() == key)
            return &entry.value();
    }
    return nullptr;
}

std::string externalLocation(const onnx::TensorProto& tensor)
{
    const std::string* location = externalEntry(tensor, "location");
    return location ? *location : std::string();
}

/// Throws Failure.
std::string_view externalPart(const onnx::TensorProto& tensor, std::string_view file)
{
    const auto number = [&](std::string_view key) -> std::optional<std::size_t> {
        const std::string* text = externalEntry(tensor, key);
        const std::optional<std::size_t> parsed = text ? parseNumber<std::size_t>(*text) : std::nullopt;
        if (text && !parsed)
            throw Failure(u"the %1 %2 is no number of bytes"_s.arg(printable(key), quotedName(*text)));
        return parsed;
    };
    const std::size_t offset = number("offset").value_or(0);
    const Tensor header = headerOf(tensor);
    std::size_t length = number("length").value_or(0);
    if (length == 0)
        length = ElementFormat::of(header.dtype)
                     .bytesFor(header.elementCount())
                     .value_or(file.size() - std::min(offset, file.size()));
    if (offset > file.size() || length > file.size() - offset)
        throw Failure(u"it ends too early, after "_s + counted(std::ssize(file), u"byte"_s));
    return file.substr(offset, length);
}

void pointToExternalData(onnx::TensorProto& tensor, const QString& location, std::size_t offset, std::size_t length)
{
    tensor.clear_external_data();
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] :
         {std::pair("location", location.toStdString()), std::pair("offset", std::to_string(offset)),
          std::pair("length", std::to_string(length))}) {
        onnx::StringStringEntryProto& entry = *tensor.add_external_data();
        entry.set_key(key);
        entry.set_value(value);
    }
}

std::size_t alignedOffset(std::size_t offset)
{
    return (offset + kExternalAlignment - 1) / kExternalAlignment * kExternalAlignment;
}

} // namespace

void OnnxDocument::Held::write(QIODevice& device, Progress& progress) const
{
    const Tensor elements = make ? make() : tensor;
    if (elements.byteCount != tensor.byteCount)
        throw Failure(u"a weight of %1 was made with another size"_s.arg(ValueType::of(tensor).text()));
    // One of a dtype that is not known has no size to check.
    if (ElementFormat::of(elements.dtype).bits == 0)
        writeAll(device, elements.stored);
    else
        readBytes(elements, progress, [&](std::string_view chunk) { writeAll(device, chunk); });
}

OnnxDocument::OnnxDocument(std::shared_ptr<const Source> source, Progress& progress)
    : m_source(std::move(source))
{
    progress.beginStage(u"Reading the ONNX model"_s);
    const auto arena = std::make_shared<google::protobuf::Arena>();
    m_model = {arena, google::protobuf::Arena::CreateMessage<onnx::ModelProto>(arena.get())};
    const std::vector<std::optional<std::string_view>> rawData = parseModel(m_source->bytes(), *m_model, progress);
    for (int position = 0; position < std::ssize(rawData); ++position) {
        if (const std::optional<std::string_view>& bytes = rawData[position]) {
            const onnx::TensorProto& initializer = m_model->graph().initializer(position);
            Tensor& tensor = m_held[&initializer].tensor = headerOf(initializer);
            tensor.stored = *bytes;
            tensor.byteCount = bytes->size();
            tensor.owner = m_source;
        }
    }
    indexRecords();
    readExternalData(progress);
}

OnnxDocument::OnnxDocument(std::shared_ptr<onnx::ModelProto> model, std::vector<HeldInitializer> initializers,
                           std::int64_t largestFile)
    : m_model(std::move(model))
    , m_largestFile(largestFile)
{
    onnx::GraphProto& graph = *m_model->mutable_graph();
    for (HeldInitializer& each : initializers) {
        onnx::TensorProto& initializer = *graph.add_initializer();
        const DType dtype = DType::parse(each.tensor.dtype);
        if (dataTypeOf(dtype) == 0)
            throw Failure(u"ONNX has no dtype %1, which the weight %2 has"_s.arg(printable(each.tensor.dtype),
                                                                                 quotedName(each.name)));
        initializer.set_name(each.name);
        initializer.set_data_type(dataTypeOf(dtype));
        initializer.mutable_dims()->Add(each.tensor.shape.begin(), each.tensor.shape.end());
        each.tensor.dtype = dtype.name();
        if (each.make)
            each.tensor.byteCount = ElementFormat::of(dtype.name()).bytesFor(each.tensor.elementCount()).value_or(0);
        m_held[&initializer] = {std::move(each.tensor), std::move(each.make)};
    }
    indexRecords();
}

OnnxDocument::~OnnxDocument() = default;

void OnnxDocument::indexRecords()
{
    m_records = std::make_unique<const MessageRecords>(*m_model, [this](const onnx::TensorProto& tensor) {
        const Held* held = heldFor(tensor);
        return held && !held->isExternal ? counted(static_cast<qint64>(held->tensor.byteCount), u"byte"_s) : QString();
    });
}

void OnnxDocument::readExternalData(Progress& progress)
{
    struct File {
        std::shared_ptr<const Source> source;
        QString fault;
    };
    std::map<std::string, File> files;
    for (const onnx::TensorProto* tensor : m_records->tensors()) {
        if (tensor->data_location() != onnx::TensorProto::EXTERNAL)
            continue;
        Held& held = m_held[tensor] = {.tensor = headerOf(*tensor), .isExternal = true};
        const auto [known, isNew] = files.try_emplace(externalLocation(*tensor));
        File& file = known->second;
        try {
            if (isNew)
                file.source = m_source->neighbour(decodedText(known->first), progress);
            if (!file.source)
                throw Failure(file.fault);
            held.tensor.stored = externalPart(*tensor, file.source->bytes());
            held.tensor.byteCount = held.tensor.stored.size();
            held.tensor.owner = file.source;
        } catch (const Failure& failure) {
            file.fault = failure.diagnostic().message;
            held.fault = u"the external data %1 cannot be read: %2"_s.arg(quotedName(known->first), file.fault);
        }
    }
    for (const auto& each : files) {
        const QFileInfo named(QFileInfo(m_source->path()).dir(), QDir::cleanPath(decodedText(each.first)));
        if (!m_source->path().isEmpty() && named.isFile())
            m_externalFiles << named.filePath();
    }
}

const OnnxDocument::Held* OnnxDocument::heldFor(const onnx::TensorProto& tensor) const
{
    const auto found = m_held.find(&tensor);
    return found == m_held.end() ? nullptr : &found->second;
}

Index OnnxDocument::recordOf(const google::protobuf::Message& message) const
{
    return m_records->find(&message);
}

std::shared_ptr<const Tensor> OnnxDocument::tensorOf(const onnx::TensorProto& tensor) const
{
    const Held* held = heldFor(tensor);
    if (held && !held->fault.isEmpty())
        throw Failure(held->fault);
    if (tensor.data_type() == onnx::TensorProto::STRING)
        return nullptr;
    auto elements = std::make_shared<const Tensor>(!held        ? inlineTensor(tensor, m_model)
                                                   : held->make ? held->make()
                                                                : held->tensor);
    if (ElementFormat::of(elements->dtype).bits > 0) {
        if (const QString mismatch = sizeMismatch(*elements); !mismatch.isEmpty())
            throw Failure(mismatch);
    }
    return elements;
}

const LinkedModel& OnnxDocument::linked() const
{
    std::call_once(m_isLinked,
                   [this] { m_linked = std::make_unique<const LinkedModel>(linkModel(*m_model, *m_records)); });
    return *m_linked;
}

QString OnnxDocument::formatId() const
{
    return u"onnx"_s;
}

QString OnnxDocument::formatName() const
{
    return u"ONNX"_s;
}

QString OnnxDocument::fileSuffix() const
{
    return u"onnx"_s;
}

std::optional<QString> OnnxDocument::version() const
{
    const std::int64_t opset = standardOpsetOf(*m_model);
    return opset ? std::optional(u"opset %1"_s.arg(opset)) : std::nullopt;
}

const Records& OnnxDocument::records() const
{
    return *m_records;
}

Graph OnnxDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                               Progress& progress) const
{
    return drawModel(*this, progress);
}

std::vector<Diagnostic> OnnxDocument::structuralProblems(Progress& progress) const
{
    std::vector<Diagnostic> problems;
    QSet<QString> externalFaults;
    for (const onnx::TensorProto* tensor : m_records->tensors()) {
        progress.poll();
        const Held* held = heldFor(*tensor);
        const bool isSaid = held && externalFaults.contains(held->fault);
        if (isSaid || (held && held->make) || problems.size() == kMostTensorFaults)
            continue;
        try {
            tensorOf(*tensor);
        } catch (const Failure& failure) {
            problems.push_back({Severity::Error, u"tensor "_s + quotedName(tensor->name()),
                                failure.diagnostic().message, recordOf(*tensor)});
            if (held && !held->fault.isEmpty())
                externalFaults.insert(held->fault);
        }
    }
    problems.insert(problems.end(), linked().damage.begin(), linked().damage.end());
    return problems;
}

std::vector<Diagnostic> OnnxDocument::check(const QString& release, Progress& progress) const
{
    if (!release.isEmpty())
        throw Failure(
            u"an ONNX model is checked against its own opset, not against release %1"_s.arg(printable(release)));
    std::vector<Diagnostic> problems = structuralProblems(progress);
    return problems.empty() ? checkModel(*this, progress) : problems;
}

void OnnxDocument::writeModel(const onnx::ModelProto& message, QIODevice& device, Progress& progress) const
{
    std::vector<const Held*> inside;
    std::vector<std::optional<std::size_t>> lengths(message.graph().initializer_size());
    for (int position = 0; position < std::ssize(lengths); ++position) {
        const Held* held = heldFor(m_model->graph().initializer(position));
        if (held && message.graph().initializer(position).data_location() != onnx::TensorProto::EXTERNAL)
            lengths[position] = inside.emplace_back(held)->tensor.byteCount;
    }
    const QString tooLarge = u"the model takes more than 2 GB, the most that one ONNX file can hold"_s;
    if (message.ByteSizeLong() > kLargestMessage)
        throw Failure(tooLarge);
    const std::vector<std::string> pieces = piecesAroundRawData(message.SerializeAsString(), lengths);
    std::size_t size = pieces.back().size();
    for (std::size_t piece = 0; piece < inside.size(); ++piece)
        size += pieces[piece].size() + inside[piece]->tensor.byteCount;
    if (size > kLargestMessage)
        throw Failure(tooLarge);
    for (std::size_t piece = 0; piece < inside.size(); ++piece) {
        writeAll(device, pieces[piece]);
        inside[piece]->write(device, progress);
    }
    writeAll(device, pieces.back());
}

void OnnxDocument::write(QIODevice& device, Progress& progress) const
{
    if (m_source)
        writeAll(device, m_source->bytes());
    else
        writeModel(*m_model, device, progress);
}

bool OnnxDocument::needsExternalData() const
{
    if (m_source)
        return std::ranges::any_of(m_held, [](const auto& each) { return each.second.isExternal; });
    auto size = static_cast<std::int64_t>(m_model->ByteSizeLong());
    for (const auto& each : m_held)
        size += static_cast<std::int64_t>(each.second.tensor.byteCount) + kFramingBytes;
    return size > m_largestFile;
}

std::vector<DocumentFile> OnnxDocument::filesAs(const QString& fileName, Progress& progress) const
{
    if (!needsExternalData())
        return SourceDocument::filesAs(fileName, progress);
    const QString dataName = fileName + u".data"_s;
    const auto message = std::make_shared<onnx::ModelProto>(*m_model);
    const MessageRecords copies(*message, {});
    std::vector<const Held*> outside;
    std::size_t end = 0;
    for (std::size_t position = 0; position < copies.tensors().size(); ++position) {
        const Held* held = heldFor(*m_records->tensors()[position]);
        if (!held || (m_source ? !held->isExternal : held->tensor.byteCount < kSmallestExternalTensor))
            continue;
        if (!held->fault.isEmpty())
            throw Failure(u"the copy would lack weights, since "_s + held->fault);
        pointToExternalData(const_cast<onnx::TensorProto&>(*copies.tensors()[position]), dataName, alignedOffset(end),
                            held->tensor.byteCount);
        end = alignedOffset(end) + held->tensor.byteCount;
        outside.push_back(held);
    }
    std::vector<DocumentFile> files{
        {fileName, [this, message, &progress](QIODevice& device) { writeModel(*message, device, progress); }}};
    const auto writeData = [outside, &progress](QIODevice& device) {
        std::size_t written = 0;
        for (const Held* held : outside) {
            writeAll(device, std::string(alignedOffset(written) - written, '\0'));
            held->write(device, progress);
            written = alignedOffset(written) + held->tensor.byteCount;
        }
    };
    if (!outside.empty())
        files.push_back({dataName, writeData});
    return files;
}

Format onnxFormat()
{
    return {.id = u"onnx"_s,
            .name = u"ONNX model"_s,
            .filePatterns = {u"*.onnx"_s},
            .recognises = [](const Source& source) { return looksLikeModel(source.bytes()); },
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return std::make_shared<const OnnxDocument>(source, progress);
            }};
}

} // namespace irscope::onnx_format

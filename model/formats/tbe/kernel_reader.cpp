#include "model/core/text.h"
#include "model/formats/tbe/attribute_types.h"
#include "model/formats/tbe/kernel.h"
#include "model/formats/tbe/kernel_json.h"

#include <QJsonObject>
#include <QtEndian>

#include <cmath>

namespace irscope::tbe {
namespace {

constexpr int kDeepestList = 3;
constexpr qsizetype kLongestStoredText = 2000;
/// Copying and printing JSON recurse. Real kernels are nested 9 deep.
constexpr int kDeepestNesting = 100;

QString textOf(const Json& value)
{
    return value.is_string() ? QString::fromStdString(value.get_ref<const std::string&>()) : QString();
}

QString storedText(const Json& value)
{
    return elided(QString::fromStdString(value.dump()), kLongestStoredText);
}

std::vector<std::pair<QString, QString>> storedFields(const Json& entry, std::string_view inputs,
                                                      std::string_view outputs)
{
    std::vector<std::pair<QString, QString>> fields;
    for (auto field = entry.begin(); entry.is_object() && field != entry.end(); ++field) {
        if (field.key() != inputs && field.key() != outputs)
            fields.emplace_back(QString::fromStdString(field.key()), storedText(*field));
    }
    return fields;
}

bool isInt64(const Json& value)
{
    return value.is_number_integer()
           && (!value.is_number_unsigned() || std::in_range<std::int64_t>(value.get<std::uint64_t>()));
}

AttributeValue valueOf(const Json& value, int depth = 0)
{
    if (value.is_null())
        return {};
    if (value.is_boolean())
        return {value.get<bool>()};
    if (isInt64(value))
        return {value.get<std::int64_t>()};
    if (value.is_number_unsigned())
        return {value.get<std::uint64_t>()};
    if (value.is_number())
        return {value.get<double>()};
    if (value.is_string())
        return {textOf(value)};
    if (!value.is_array() || depth == kDeepestList)
        return {QString::fromStdString(value.dump())};
    AttributeValue::List items;
    for (const Json& item : value)
        items.push_back(valueOf(item, depth + 1));
    return {std::move(items)};
}

/// Whether no float was rounded on the way to its declared type, which would hide an edit.
bool isExact(const AttributeValue& typed, const Json& value)
{
    if (const auto* number = std::get_if<float>(&typed.value))
        return *number == value.get<double>();
    const auto* list = std::get_if<AttributeValue::List>(&typed.value);
    return !list || (value.is_array() && std::equal(list->begin(), list->end(), value.begin(), value.end(), isExact));
}

void appendFields(std::vector<Attribute>& attributes, const Json& object,
                  std::initializer_list<std::string_view> leftOut, const QString& prefix = {})
{
    if (!object.is_object())
        return;
    for (auto field = object.begin(); field != object.end(); ++field) {
        const Json& constant = member(descriptorConstants(), field.key().c_str());
        const bool isConstant = !constant.is_null() && constant == *field;
        if (!isConstant && std::ranges::find(leftOut, field.key()) == leftOut.end())
            attributes.push_back({prefix + QString::fromStdString(field.key()), valueOf(*field)});
    }
}

/// Also one that another tool wrote as 4.0 or "4".
std::optional<std::int64_t> extentOf(const Json& value)
{
    if (isInt64(value))
        return value.get<std::int64_t>();
    const std::optional<double> number =
        value.is_number() ? value.get<double>() : parseNumber<double>(textOf(value).toStdString());
    if (!number || *number != std::trunc(*number) || std::abs(*number) >= 0x1p53)
        return std::nullopt;
    return static_cast<std::int64_t>(*number);
}

std::optional<Shape> shapeOf(const Json& value)
{
    if (!value.is_array())
        return std::nullopt;
    Shape shape;
    for (const Json& item : value) {
        const std::optional<std::int64_t> extent = extentOf(item);
        if (!extent)
            return std::nullopt;
        shape.push_back(*extent);
    }
    return shape;
}

bool holdsIntegers(const Json& shape)
{
    return std::all_of(shape.begin(), shape.end(), isInt64);
}

std::shared_ptr<const Tensor> constantOf(const Json& descriptor, const std::optional<Shape>& shape)
{
    const AttributeValue values = valueOf(member(descriptor, "const_value"));
    const auto* list = std::get_if<AttributeValue::List>(&values.value);
    const QString dtype = textOf(member(descriptor, "const_value_dtype"));
    const auto elements = list ? asElements(*list, dtype) : std::nullopt;
    if (!elements)
        return nullptr;
    const auto bytes = std::make_shared<std::string>();
    const auto append = [&]<typename T>(const T& element) {
        if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
            bytes->append(sizeof(T), '\0');
            qToLittleEndian(element, bytes->data() + bytes->size() - sizeof(T));
        }
    };
    for (const AttributeValue& element : *elements)
        std::visit(append, element.value);
    Tensor tensor{.dtype = dtype, .stored = *bytes, .owner = bytes, .byteCount = bytes->size()};
    tensor.shape = shape.value_or(Shape());
    if (tensor.elementCount() != std::ssize(*elements))
        tensor.shape = {std::ssize(*elements)};
    return std::make_shared<const Tensor>(std::move(tensor));
}

class KernelReader {
public:
    KernelReader(const Json& root, Progress& progress)
        : m_root(root)
        , m_content(root.contains("job_content") ? member(root, "job_content") : root)
        , m_progress(progress)
    {
    }

    Kernel read() &&
    {
        if (m_content.contains("op_list"))
            readEntries();
        else
            readLegacyEntry();
        appendFields(m_kernel.attributes, m_content, {"op_list", "op_info", "SocInfo"});
        appendFields(m_kernel.attributes, member(m_content, "SocInfo"), {}, u"SocInfo."_s);
        if (&m_content != &m_root)
            appendFields(m_kernel.attributes, m_root, {"job_content"});
        recomputeName();
        return std::move(m_kernel);
    }

private:
    void complain(const QString& message)
    {
        const QString place = m_kernel.kind == Kernel::Kind::Legacy ? u"op_info"_s : u"op_list[%1]"_s.arg(m_record);
        m_kernel.problems.push_back({Severity::Error, place, message, m_record});
    }

    Descriptor readDescriptor(const Json& json)
    {
        Descriptor descriptor{.name = textOf(member(json, "name")),
                              .dtype = textOf(member(json, json.contains("dtype") ? "dtype" : "data_type")),
                              .format = textOf(member(json, "format")),
                              .deviceShape = shapeOf(member(json, "shape")),
                              .originalShape = shapeOf(member(json, "ori_shape")),
                              .stored = storedText(json)};
        if (const Json& index = member(json, "output_index"); index.is_number_unsigned())
            descriptor.outputIndex = std::min<std::uint64_t>(index.get<std::uint64_t>(), kNone);
        if (textOf(member(json, "shape")) == "NULL"_L1 || member(json, "valid") == false)
            descriptor.state = Descriptor::State::Absent;
        else if (descriptor.deviceShape == Shape() && !json.contains("ori_shape"))
            descriptor.state = Descriptor::State::Stub;
        else if (!descriptor.deviceShape || !descriptor.originalShape || descriptor.dtype.isEmpty())
            complain(u"the tensor \"%1\" lacks a valid shape, ori_shape or dtype"_s.arg(printable(descriptor.name)));
        else if (!holdsIntegers(member(json, "shape")) || !holdsIntegers(member(json, "ori_shape")))
            complain(
                u"the tensor \"%1\" has an extent written as text or with a point"_s.arg(printable(descriptor.name)));
        descriptor.constant = constantOf(json, descriptor.originalShape);
        appendFields(descriptor.fields, json, {"name", "data_type", "valid"});
        return descriptor;
    }

    std::vector<Descriptor> readDescriptors(const Json& entry, const char* key)
    {
        const Json& list = member(entry, key);
        if (!list.is_array() && !list.is_null())
            complain(u"%1 is not a list"_s.arg(QLatin1StringView(key)));
        std::vector<Descriptor> descriptors;
        forEachDescriptor(list, [&](const Json& json) {
            m_progress.poll();
            descriptors.push_back(readDescriptor(json));
        });
        return descriptors;
    }

    std::vector<Attribute> readAttributes(const Json& entry)
    {
        const Json& list = member(entry, "attrs");
        std::vector<Attribute> attributes;
        if (!list.is_array() && !list.is_null()) {
            complain(u"attrs is not a list"_s);
            return attributes;
        }
        for (const Json& json : list) {
            const Json& value = member(json, "value");
            Attribute& attribute = attributes.emplace_back(Attribute{textOf(member(json, "name")), valueOf(value)});
            const auto typed = asAttributeType(attribute.value, textOf(member(json, "dtype")));
            if (typed && isExact(*typed, value))
                attribute.value = *typed;
        }
        return attributes;
    }

    KernelEntry readEntry(const Json& json)
    {
        KernelEntry entry{.record = m_record,
                          .type = textOf(member(json, "type")),
                          .name = textOf(member(json, "name")),
                          .functionName = textOf(member(json, "func_name")),
                          .inputs = readDescriptors(json, "input_desc"),
                          .outputs = readDescriptors(json, "output_desc"),
                          .attributes = readAttributes(json),
                          .stored = storedFields(json, "input_desc", "output_desc")};
        entry.isData = entry.type == "Data"_L1;
        if (entry.type.isEmpty())
            complain(u"the entry has no type"_s);
        if (json.contains("op_name"))
            entry.kernelName = textOf(member(json, "op_name"));
        if (json.contains("is_dynamic_impl") && m_kernel.likelyRule == HashRule::A)
            m_kernel.likelyRule = HashRule::B;
        if (json.contains("op_impl_mode"))
            m_kernel.likelyRule = HashRule::C;
        appendFields(entry.attributes, json,
                     {"type", "name", "op_name", "ori_name", "input_desc", "output_desc", "output_data_desc", "attrs",
                      "attr_desc"});
        return entry;
    }

    void readEntries()
    {
        const Json& list = member(m_content, "op_list");
        if (!list.is_array())
            throw Failure(u"op_list"_s, u"must be a list of entries"_s);
        for (const Json& json : list) {
            m_progress.report(m_record, list.size());
            m_kernel.entries.push_back(readEntry(json));
            ++m_record;
        }
        const auto operators = std::ranges::count(m_kernel.entries, false, &KernelEntry::isData);
        if (operators == 0)
            m_kernel.problems.push_back({Severity::Error, u"op_list"_s, u"the kernel has no operator"_s});
        const Json& scope = member(m_content, "scope_id");
        m_kernel.kind = operators > 1 || scope.is_number_unsigned() ? Kernel::Kind::Fusion : Kernel::Kind::Single;
        m_kernel.name = textOf(member(m_content, "fusion_op_name"));
    }

    void readLegacyEntry()
    {
        const Json& json = member(m_content, "op_info");
        if (!json.is_object())
            throw Failure(u"op_info"_s, u"must be an object"_s);
        m_kernel.kind = Kernel::Kind::Legacy;
        m_kernel.likelyRule = HashRule::Legacy;
        m_kernel.name = textOf(member(json, "kernel_name"));
        KernelEntry entry{.record = 0,
                          .type = textOf(member(json, json.contains("Type") ? "Type" : "name")),
                          .name = textOf(member(json, "full_name")),
                          .functionName = textOf(member(json, "name")),
                          .inputs = readDescriptors(json, "inputs"),
                          .outputs = readDescriptors(json, "outputs"),
                          .attributes = readAttributes(json),
                          .stored = storedFields(json, "inputs", "outputs")};
        appendFields(entry.attributes, json, {"Type", "full_name", "inputs", "outputs", "attrs"});
        m_kernel.entries.push_back(std::move(entry));
    }

    void recomputeName()
    {
        const bool isLegacy = m_kernel.kind == Kernel::Kind::Legacy;
        const QString stated = m_kernel.name.section(u'_', -2, -2);
        m_kernel.hash = hashBytes(hashInput(m_content, m_kernel.likelyRule));
        if (QString::number(m_kernel.hash) == stated)
            m_kernel.rule = m_kernel.likelyRule;
        for (const HashRule rule : {HashRule::A, HashRule::B, HashRule::C}) {
            if (isLegacy || m_kernel.rule || rule == m_kernel.likelyRule)
                continue;
            m_progress.poll();
            if (const std::uint64_t hash = hashBytes(hashInput(m_content, rule)); QString::number(hash) == stated) {
                m_kernel.rule = rule;
                m_kernel.hash = hash;
            }
        }

        // A legacy kernel states its device nowhere but in its name.
        const Json& device = member(member(m_content, "SocInfo"), "deviceId");
        m_kernel.deviceId = device.is_null() ? m_kernel.name.section(u'_', -1) : valueOf(device).text();
        QStringList functions;
        for (const KernelEntry& entry : m_kernel.entries) {
            if (!entry.isData)
                functions << (isLegacy ? entry.type : entry.functionName);
        }
        m_kernel.expectedName =
            kernelName(m_kernel.kind == Kernel::Kind::Fusion, functions, m_kernel.hash, m_kernel.deviceId);
    }

    const Json& m_root;
    const Json& m_content;
    Progress& m_progress;
    Kernel m_kernel;
    Index m_record = 0;
};

void refuseDeepNesting(const Json& value, int depth = 0)
{
    if (!value.is_structured())
        return;
    if (depth == kDeepestNesting)
        throw Failure(u"the JSON is nested deeper than the limit of %1 levels"_s.arg(kDeepestNesting));
    for (const Json& child : value)
        refuseDeepNesting(child, depth + 1);
}

Json parse(std::string_view text)
{
    try {
        return Json::parse(text.data(), text.data() + text.size());
    } catch (const Json::parse_error& error) {
        throw Failure(placeInText(text, std::min(error.byte, text.size())), u"not valid JSON"_s);
    } catch (const Json::out_of_range&) {
        throw Failure(u"a number is too large for a double"_s);
    }
}

} // namespace

bool isKernel(const Source& source)
{
    if (!source.looksLikeJson() || !(source.mentionsKey("op_list") || source.mentionsKey("op_info")))
        return false;
    const QJsonObject root = source.json().object();
    const QJsonObject content = root["job_content"_L1].toObject(root);
    const bool hasKernelKeys = content.contains("SocInfo"_L1) || content.contains("fusion_op_name"_L1)
                               || source.mentionsKey("output_desc") || source.mentionsKey("ori_shape");
    return hasKernelKeys && (content.contains("op_list"_L1) || content.contains("op_info"_L1));
}

Kernel readKernel(std::string_view text, Progress& progress)
{
    const Json root = parse(text);
    refuseDeepNesting(root);
    return KernelReader(root, progress).read();
}

QString indentedJson(std::string_view text)
{
    return QString::fromStdString(parse(text).dump(kJsonIndent));
}

} // namespace irscope::tbe

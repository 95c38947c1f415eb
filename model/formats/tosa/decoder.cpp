#include "model/formats/tosa/decoder.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

constexpr Index kListedProblems = 500;
constexpr std::size_t kDataAlignment = 8;
constexpr std::int64_t kMostElements = std::int64_t{1} << 56;

/// Whether `bytes` are `needed` bytes, perhaps with the zeros that the C++ serializer pads with.
bool isPaddedTo(std::string_view bytes, std::size_t needed)
{
    const std::size_t padded = (needed + kDataAlignment - 1) / kDataAlignment * kDataAlignment;
    return bytes.size() >= needed && bytes.size() <= padded
           && bytes.find_first_not_of('\0', needed) == std::string_view::npos;
}

std::size_t packedSize(std::int64_t count, const Element& element)
{
    return (static_cast<std::size_t>(count) * element.bits + 7) / 8;
}

/// What int32 items look like when they are read as int16.
bool alternatesWithSigns(const Integers& items)
{
    for (std::size_t position = 1; position < items.size(); position += 2) {
        if (items[position] != (items[position - 1] < 0 ? -1 : 0))
            return false;
    }
    return items.size() > 1;
}

/// The element as this release stores it.
const Element& storedElement(const Element& element, const Stamp& stamp)
{
    if (stamp.major == 0 && element.name == "BF16")
        return elementNamed("FP32");
    if (stamp.major == 0 && stamp.minor < 90 && element.kind == Element::Kind::Shape)
        return elementNamed("INT48");
    return element;
}

QString countText(const std::vector<Role>& roles, const QString& noun)
{
    const bool isOpen = !roles.empty() && roles.back().isList;
    return (isOpen ? u"at least "_s : QString()) + counted(static_cast<qint64>(roles.size()) - isOpen, noun);
}

} // namespace

void Problems::add(Diagnostic problem)
{
    if (m_isLenient)
        problem.severity = std::min(problem.severity, Severity::Warning);
    if (++m_counts[static_cast<std::size_t>(problem.severity)] <= kListedProblems)
        m_rows.push_back(std::move(problem));
}

void Problems::addLayoutSign(Diagnostic problem)
{
    if (!m_layoutSign)
        m_layoutSign = problem;
    add(std::move(problem));
}

std::vector<Diagnostic> Problems::rows() const
{
    std::vector<Diagnostic> all = m_rows;
    for (const Severity severity : {Severity::Error, Severity::Warning}) {
        if (const Index count = m_counts[static_cast<std::size_t>(severity)]; count > kListedProblems)
            all.push_back({severity, {}, u"and %1"_s.arg(counted(count - kListedProblems, u"more problem"_s))});
    }
    return all;
}

Decoder::Decoder(const Stamp& stamp, std::string_view buffer, std::shared_ptr<const void> owner, Problems& problems)
    : m_stamp(stamp)
    , m_buffer(buffer)
    , m_owner(std::move(owner))
    , m_problems(problems)
{
}

Value Decoder::value(const WireTable& table)
{
    Value value{.name = table.bytes("name"), .record = table.record()};
    const bool isShapeTable = table.typeName() == "TosaShape";
    const QString place = (isShapeTable ? u"shape "_s : u"tensor "_s) + quoted(value.name);
    const auto report = [&](const QString& cause) { m_problems.add({Severity::Error, place, cause, value.record}); };

    Type& type = value.type;
    type.element = findElement(isShapeTable ? "SHAPE" : table.word("type"));
    type.isRanked = !table.number("is_unranked");
    if (type.isRanked)
        type.shape = isShapeTable ? Integers{table.number("rank")} : table.numbers("shape");
    if (!type.element)
        report(u"has no known element type (its number is %1)"_s.arg(table.number("type")));
    if (std::ranges::any_of(type.shape, [](std::int64_t extent) { return extent < -1; }))
        report(u"has a negative extent"_s);
    if (table.hasUnknownFields())
        report(u"has fields that a later TOSA release added"_s);

    const std::string_view bytes = storedBytes(table, place);
    if (type.isShape() && (type.elementCount() < 0 || type.shape.size() > 1))
        report(u"is a shape, but not of a fixed length"_s);
    else if (type.isShape())
        type.shape = {type.elementCount()};
    if (type.element && (!bytes.empty() || type.elementCount() == 0))
        value.data = unpack(value, bytes, place);
    if (type.element && !isShapeTable && m_stamp.major == 1 && m_stamp.isDraft && !m_hasConfirmedTypes)
        compareTypeNumbers(table, value, bytes, place);
    return value;
}

void Decoder::compareTypeNumbers(const WireTable& table, const Value& value, std::string_view bytes,
                                 const QString& place)
{
    const Element* earlier =
        findElement(WireTable::absent(Layout::Before1, "TosaTensor").memberType("type", table.number("type")));
    if (earlier == value.type.element)
        return;
    m_hasConfirmedTypes =
        !earlier || (value.data && !isPaddedTo(bytes, packedSize(value.type.elementCount(), *earlier)));
    if (earlier && !m_doubt)
        m_doubt = {
            Severity::Warning, place,
            u"the element types cannot be confirmed: this reads as %1, but is %2 if the draft is from before "
            "April 2025, and no constant's size tells which"_s.arg(qt(value.type.element->name), qt(earlier->name)),
            value.record};
}

std::string_view Decoder::storedBytes(const WireTable& table, const QString& place)
{
    const auto offset = static_cast<std::uint64_t>(table.number("offset"));
    const auto size = static_cast<std::uint64_t>(table.number("size"));
    if (offset <= 1)
        return table.bytes("data");
    if (offset <= m_buffer.size() && size <= m_buffer.size() - offset)
        return m_buffer.substr(offset, size);
    m_problems.add({Severity::Error, place, u"its %1 bytes at position %2 lie outside the file"_s.arg(size).arg(offset),
                    table.record()});
    return {};
}

std::shared_ptr<const Tensor> Decoder::unpack(const Value& value, std::string_view bytes, const QString& place)
{
    const Type& type = value.type;
    if (type.element->kind == Element::Kind::Opaque)
        return makeTensor(type, bytes, m_owner);
    const Element& stored = storedElement(*type.element, m_stamp);
    const std::int64_t count = type.elementCount();
    const bool isCountable = count >= 0 && count < kMostElements;
    const std::size_t needed = isCountable ? packedSize(count, stored) : 0;
    if (!isCountable || !isPaddedTo(bytes, needed)) {
        const QString need = isCountable ? u"%1 of %2 take %3"_s.arg(counted(count, u"element"_s),
                                                                     qt(type.element->name), counted(needed, u"byte"_s))
                                         : u"its shape gives no element count"_s;
        m_problems.addLayoutSign(
            {Severity::Error, place, u"holds %1, but %2"_s.arg(counted(bytes.size(), u"byte"_s), need), value.record});
        return nullptr;
    }
    m_hasConfirmedLayout = true;
    if (&stored == type.element)
        return makeTensor(type, bytes.substr(0, needed), m_owner);

    const auto packed = std::make_shared<std::string>();
    bool isExact = true;
    for (std::int64_t position = 0; position < count; ++position) {
        std::int64_t content = Scalar::read(stored, bytes, position).content;
        if (stored.isFloat()) {
            isExact = isExact && (content & 0xFFFF) == 0;
            content >>= 16;
        }
        for (int bit = 0; bit < type.element->bits; bit += 8)
            packed->push_back(static_cast<char>(content >> bit));
    }
    if (!isExact)
        m_problems.add({Severity::Error, place, u"holds float32 values that BF16 cannot represent"_s, value.record});
    return makeTensor(type, *packed, packed);
}

Operation Decoder::operation(const WireTable& table)
{
    const std::string_view op = table.word("op");
    const std::vector<std::string_view> outputs = table.names("outputs");
    const std::size_t inputCount = table.names("inputs").size();
    Operation operation{.signature = findSignature(op),
                        .name = op.empty() ? u"OP_%1"_s.arg(table.number("op")) : qt(op),
                        .record = table.record(),
                        .sourceRecord = table.record()};
    const QString place = outputs.empty() ? operation.name : operation.name + u' ' + quoted(outputs.front());
    operation.form = operation.signature ? operation.signature->formIn(m_stamp, inputCount) : nullptr;
    if (!operation.form) {
        m_problems.add({Severity::Error, place, u"is no operator of TOSA %1"_s.arg(m_stamp.release()), table.record()});
        return operation;
    }
    readSettings(table, operation, place);
    const auto checkCount = [&](const std::vector<Role>& roles, std::size_t count, const QString& noun) {
        if (!Form::fits(roles, count))
            m_problems.addLayoutSign({Severity::Error, place,
                                      u"has %1, but takes %2"_s.arg(counted(count, noun), countText(roles, noun)),
                                      table.record()});
    };
    checkCount(operation.form->operands, inputCount, u"operand"_s);
    checkCount(operation.form->results, outputs.size(), u"result"_s);
    return operation;
}

void Decoder::readSettings(const WireTable& table, Operation& operation, const QString& place)
{
    const bool isOld = m_stamp.layout() == Layout::Before1;
    const std::string_view own =
        isOld ? operation.signature->table : table.memberType("attribute_type", table.number("op"));
    const std::string_view tag = table.word("attribute_type");
    const bool isAccess =
        operation.is("IDENTITY") && (tag == "VariableReadAttribute" || tag == "VariableWriteAttribute");
    if (tag != "NONE" && (tag != own || tag.empty()) && !isAccess) {
        const QString found = tag.empty() ? u"number %1"_s.arg(table.number("attribute_type")) : qt(tag);
        m_problems.addLayoutSign(
            {Severity::Error, place, u"has another operator's attribute table, %1"_s.arg(found), table.record()});
        return;
    }
    m_hasConfirmedLayout = m_hasConfirmedLayout || tag != "NONE";
    if (own.empty())
        return;

    const std::vector<WireTable> present = table.tables("attribute");
    const WireTable attributes = present.empty() ? WireTable::absent(m_stamp.layout(), own) : present.front();
    operation.settings = attributes.settings();
    // Files up to 0.60 may still have an accumulator type in the last slot, which 0.80 gave to local_bound.
    if (isOld && m_stamp.minor < 80)
        operation.take("local_bound");
    if (operation.find("table") && m_stamp.isBefore(0, 80, 1))
        readLookupTable(attributes, operation, {Severity::Error, place, {}, table.record()});
    if (attributes.hasUnknownFields() && !(isOld && m_stamp.minor == 60))
        m_problems.add({Severity::Error, place, u"has attributes that a later TOSA release added"_s, table.record()});
    // Shape operands win over the attributes that they replace.
    if (operation.signature->hybrid && operation.form == &*operation.signature->hybrid) {
        for (const MovedField& moved : operation.signature->moved)
            operation.take(moved.field);
    }
    if (isOld && present.empty() && operation.settings.size() > (operation.find("local_bound") ? 1 : 0))
        m_problems.add(
            {Severity::Warning, place, u"has no attribute table, so each attribute is 0 or empty"_s, table.record()});
}

/// The Python serializer up to 0.80.0 writes int32 items where the schema has int16, under the right count.
void Decoder::readLookupTable(const WireTable& attributes, Operation& operation, const Diagnostic& where)
{
    Integers items = operation.numbers("table");
    if (!alternatesWithSigns(items))
        return;
    const Element& int32 = elementNamed("INT32");
    const std::string_view rest =
        m_buffer.empty() ? m_buffer : m_buffer.substr(attributes.bytes("table").data() - m_buffer.data());
    bool isWhole = rest.size() >= packedSize(std::ssize(items), int32);
    for (std::size_t position = 0; isWhole && position < items.size(); ++position) {
        items[position] = Scalar::read(int32, rest, position).content;
        isWhole = std::in_range<std::int16_t>(items[position]);
    }
    if (isWhole)
        operation.set("table", std::move(items));
    else
        m_problems.add({where.severity, where.place,
                        u"has lost the second half of its table: the serializer wrote 32-bit items, and the step to "
                        "JSON read them as 16-bit ones; use the original .tosa file"_s,
                        where.record});
}

void Decoder::decodeScalars(Operation& operation, const Element* input, const QString& place)
{
    for (Setting& setting : operation.settings) {
        const auto* stored = std::get_if<Bytes>(&setting.value);
        const bool isFloat32 = setting.name.ends_with("_fp");
        const Element* element = isFloat32 ? &elementNamed("FP32") : setting.name.ends_with("_val") ? input : nullptr;
        if (!stored || !element || element->kind == Element::Kind::Opaque)
            continue;
        const std::size_t needed = (element->bits + 7) / 8;
        if (isPaddedTo(stored->bytes, needed)) {
            setting.value = Scalar::read(*element, stored->bytes);
        } else if (isFloat32 && ((stored->bytes.empty() && !operation.is("CLAMP")) || !input || !input->isFloat())) {
            setting.value = Scalar{element, 0};
        } else {
            m_problems.addLayoutSign(
                {Severity::Error, place,
                 u"%1 holds %2, but one %3 takes %4"_s.arg(qt(setting.name), counted(stored->bytes.size(), u"byte"_s),
                                                           qt(element->name), counted(needed, u"byte"_s)),
                 operation.record});
        }
    }
}

} // namespace irscope::tosa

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

std::size_t packedSize(std::int64_t count, DType dtype)
{
    return (static_cast<std::size_t>(count) * dtype.bits() + 7) / 8;
}

/// What int32 items look like when they are read as int16.
bool alternatesWithSigns(const Ints& items)
{
    for (std::size_t position = 1; position < items.size(); position += 2) {
        if (items[position] != (items[position - 1] < 0 ? -1 : 0))
            return false;
    }
    return items.size() > 1;
}

/// How this release stores a constant's elements.
DType storedDType(DType dtype, const Version& version)
{
    if (dtype == DType::BFloat16 && version.major == 0)
        return DType::Float32;
    return dtype == DType::ShapeIndex && version.isBefore(0, 90) ? DType::Int48 : storageOf(dtype);
}

QString operatorName(const WireTable& table)
{
    const std::string_view op = table.word("op");
    return op.empty() ? u"OP_%1"_s.arg(table.number("op")) : qt(op);
}

/// About an operator, a tensor or a shape.
Diagnostic problemAt(const WireTable& table, const QString& cause, Severity severity = Severity::Error)
{
    const std::vector<std::string_view> outputs = table.names("outputs");
    QString place = (table.typeName() == "TosaShape" ? u"shape "_s : u"tensor "_s) + quoted(table.bytes("name"));
    if (table.typeName() == "TosaOperator")
        place = outputs.empty() ? operatorName(table) : operatorName(table) + u' ' + quoted(outputs.front());
    return {severity, place, cause, table.record()};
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

void Problems::addSchemaMismatch(Diagnostic problem)
{
    if (!m_schemaMismatch)
        m_schemaMismatch = problem;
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

Decoder::Decoder(const Version& version, std::string_view buffer, std::shared_ptr<const void> owner, Problems& problems)
    : m_version(version)
    , m_buffer(buffer)
    , m_owner(std::move(owner))
    , m_problems(problems)
{
}

Declaration Decoder::declaration(const WireTable& table)
{
    Declaration value{.name = table.bytes("name"), .record = table.record()};
    const bool isShapeTable = table.typeName() == "TosaShape";
    const auto report = [&](const QString& cause) { m_problems.add(problemAt(table, cause)); };

    Type& type = value.type;
    type.dtype = isShapeTable ? DType::ShapeIndex : dtypeNamed(table.word("type"));
    type.isRanked = !table.number("is_unranked");
    if (type.isRanked)
        type.shape = shapeFrom(isShapeTable ? Ints{table.number("rank")} : table.numbers("shape"));
    const bool hasDType = type.dtype != DType::Unknown;
    if (!hasDType)
        report(u"has no known element type (its number is %1)"_s.arg(table.number("type")));
    if (!std::ranges::all_of(type.shape, [](const Dim& extent) { return mayReach(extent, 0); }))
        report(u"has a negative extent"_s);
    if (table.hasUnknownFields())
        report(u"has fields that a later TOSA release added"_s);

    const std::string_view bytes = storedBytes(table);
    const std::int64_t count = elementCount(type);
    if (isShape(type) && (count < 0 || type.rank() > 1))
        report(u"is a shape, but not of a fixed length"_s);
    else if (isShape(type))
        type.shape = {count};
    if (hasDType && (!bytes.empty() || count == 0))
        value.data = unpack(table, value, bytes);
    if (hasDType && !isShapeTable && m_version.major == 1 && m_version.isDraft && !m_hasConfirmedTypes)
        compareTypeNumbers(table, value, bytes);
    return value;
}

void Decoder::compareTypeNumbers(const WireTable& table, const Declaration& value, std::string_view bytes)
{
    const DType earlier =
        dtypeNamed(WireTable::absent(Schema::Before1, "TosaTensor").memberType("type", table.number("type")));
    if (earlier == value.type.dtype)
        return;
    m_hasConfirmedTypes =
        earlier == DType::Unknown || (value.data && !isPaddedTo(bytes, packedSize(elementCount(value.type), earlier)));
    if (!m_doubt)
        m_doubt = problemAt(table,
                            u"the element types cannot be confirmed: this reads as %1, but is %2 if the draft is from "
                            "before April 2025, and no constant's size tells which"_s.arg(tosaName(value.type.dtype),
                                                                                          tosaName(earlier)),
                            Severity::Warning);
}

std::string_view Decoder::storedBytes(const WireTable& table)
{
    const auto offset = static_cast<std::uint64_t>(table.number("offset"));
    const auto size = static_cast<std::uint64_t>(table.number("size"));
    if (offset <= 1)
        return table.bytes("data");
    if (offset <= m_buffer.size() && size <= m_buffer.size() - offset)
        return m_buffer.substr(offset, size);
    m_problems.add(problemAt(table, u"its %1 bytes at position %2 lie outside the file"_s.arg(size).arg(offset)));
    return {};
}

std::shared_ptr<const Tensor> Decoder::unpack(const WireTable& table, const Declaration& value, std::string_view bytes)
{
    const Type& type = value.type;
    if (isBlockScaled(type.dtype))
        return makeTensor(type, bytes, m_owner);
    const DType stored = storedDType(type.dtype, m_version);
    const std::int64_t count = elementCount(type);
    const bool isCountable = count >= 0 && count < kMostElements;
    const std::size_t needed = isCountable ? packedSize(count, stored) : 0;
    if (!isCountable || !isPaddedTo(bytes, needed)) {
        const QString need = isCountable ? u"%1 of %2 take %3"_s.arg(counted(count, u"element"_s), tosaName(type.dtype),
                                                                     counted(needed, u"byte"_s))
                                         : u"its shape gives no element count"_s;
        m_problems.addSchemaMismatch(
            problemAt(table, u"holds %1, but %2"_s.arg(counted(bytes.size(), u"byte"_s), need)));
        return nullptr;
    }
    m_hasConfirmedSchema = true;
    if (stored == storageOf(type.dtype))
        return makeTensor(type, bytes.substr(0, needed), m_owner);

    const auto packed = std::make_shared<std::string>();
    bool isExact = true;
    for (std::int64_t position = 0; position < count; ++position) {
        const std::uint64_t bits = stored.bitsAt(bytes.data(), position);
        isExact = isExact && (!stored.isFloat() || (bits & 0xFFFF) == 0);
        const std::uint64_t element = stored.isFloat() ? bits >> 16 : stored.integerOf(bits);
        for (int bit = 0; bit < type.dtype.bits(); bit += 8)
            packed->push_back(static_cast<char>(element >> bit));
    }
    if (!isExact)
        m_problems.add(problemAt(table, u"holds float32 values that BF16 cannot represent"_s));
    return makeTensor(type, *packed, packed);
}

TosaOperator Decoder::operatorIn(const WireTable& table)
{
    const std::size_t inputCount = table.names("inputs").size();
    TosaOperator op;
    op.definition = findDefinition(table.word("op"));
    op.spelling = operatorName(table);
    op.signature = op.definition ? op.definition->signatureIn(m_version, inputCount) : nullptr;
    if (!op.signature) {
        m_problems.add(problemAt(table, u"is no operator of TOSA %1"_s.arg(m_version.release())));
        return op;
    }
    readAttributes(table, op);
    const auto checkCount = [&](const std::vector<Role>& roles, std::size_t count, const QString& noun) {
        if (!Signature::fits(roles, count))
            m_problems.addSchemaMismatch(
                problemAt(table, u"has %1, but takes %2"_s.arg(counted(count, noun), countText(roles, noun))));
    };
    checkCount(op.signature->operands, inputCount, u"operand"_s);
    checkCount(op.signature->results, table.names("outputs").size(), u"result"_s);
    return op;
}

void Decoder::readAttributes(const WireTable& table, TosaOperator& op)
{
    const bool isOld = m_version.schema() == Schema::Before1;
    const std::string_view own = isOld ? op.definition->table : table.memberType("attribute_type", table.number("op"));
    const std::string_view tag = table.word("attribute_type");
    const bool isAccess = op.is("IDENTITY") && (tag == "VariableReadAttribute" || tag == "VariableWriteAttribute");
    if (tag != "NONE" && (tag != own || tag.empty()) && !isAccess) {
        const QString found = tag.empty() ? u"number %1"_s.arg(table.number("attribute_type")) : qt(tag);
        m_problems.addSchemaMismatch(problemAt(table, u"has another operator's attribute table, %1"_s.arg(found)));
        return;
    }
    m_hasConfirmedSchema = m_hasConfirmedSchema || tag != "NONE";
    if (own.empty())
        return;

    const std::vector<WireTable> present = table.tables("attribute");
    const WireTable attributes = present.empty() ? WireTable::absent(m_version.schema(), own) : present.front();
    op.attributes = attributes.attributes();
    // Files up to 0.60 may still have an accumulator type in the last slot, which 0.80 gave to local_bound.
    if (m_version.isBefore(0, 80))
        op.remove("local_bound");
    if (op.is("TABLE") && m_version.isBefore(0, 80, 1))
        readLookupTable(attributes, op, table);
    if (attributes.hasUnknownFields() && !m_version.isBefore(0, 70))
        m_problems.add(problemAt(table, u"has attributes that a later TOSA release added"_s));
    // Shape operands win over the attributes that they replace.
    if (op.definition->hybrid && op.signature == &*op.definition->hybrid) {
        for (const MovedField& moved : op.definition->moved)
            op.remove(moved.field);
    }
    if (isOld && present.empty() && op.attributes.size() > (op.find("local_bound") ? 1 : 0))
        m_problems.add(
            problemAt(table, u"has no attribute table, so each attribute is 0 or empty"_s, Severity::Warning));
}

/// The Python serializer up to 0.80.0 writes int32 items where the schema has int16, under the right count.
void Decoder::readLookupTable(const WireTable& attributes, TosaOperator& op, const WireTable& table)
{
    Ints items = op.integers("table");
    if (!alternatesWithSigns(items))
        return;
    constexpr DType kItem = DType::Int32;
    const std::string_view rest =
        m_buffer.empty() ? m_buffer : m_buffer.substr(attributes.bytes("table").data() - m_buffer.data());
    bool isWhole = rest.size() >= packedSize(std::ssize(items), kItem);
    for (std::size_t position = 0; isWhole && position < items.size(); ++position) {
        items[position] = kItem.integerOf(kItem.bitsAt(rest.data(), position));
        isWhole = std::in_range<std::int16_t>(items[position]);
    }
    if (isWhole)
        op.set("table", listValue(items));
    else
        m_problems.add(problemAt(table,
                                 u"has lost the second half of its table: the serializer wrote 32-bit items, and "
                                 "the step to JSON read them as 16-bit ones; use the original .tosa file"_s));
}

void Decoder::decodeScalars(TosaOperator& op, DType input, const WireTable& table)
{
    for (auto& [name, value] : op.attributes) {
        const Tensor* bytes = storedBytesOf(value);
        const bool isFloat32 = name.endsWith(u"_fp");
        const DType dtype = isFloat32 ? DType::Float32 : storageOf(input);
        if (!bytes || !(isFloat32 || name.endsWith(u"_val")) || !dtype.isKnown() || isBlockScaled(dtype))
            continue;
        const std::size_t needed = packedSize(1, dtype);
        if (isPaddedTo(bytes->stored, needed))
            value = elementValue(dtype, dtype.bitsAt(bytes->stored.data(), 0));
        else if (isFloat32 && ((bytes->stored.empty() && !op.is("CLAMP")) || !input.isFloat()))
            value = elementValue(dtype, 0);
        else
            m_problems.addSchemaMismatch(problemAt(
                table, u"%1 holds %2, but one %3 takes %4"_s.arg(name, counted(bytes->byteCount, u"byte"_s),
                                                                 tosaName(dtype), counted(needed, u"byte"_s))));
    }
}

} // namespace irscope::tosa

#include "model/formats/tvm/json/tir_expression.h"

#include "model/core/text.h"

#include <QtNumeric>

#include <algorithm>
#include <map>

namespace irscope {
namespace {

constexpr std::size_t kDeepestExpression = 100;
constexpr qsizetype kShortBudget = 400;
constexpr int kNotPrecedence = 3;
constexpr int kComparisonPrecedence = 4;
constexpr int kSumPrecedence = 5;

struct Infix {
    QLatin1StringView symbol;
    int precedence;
};

const std::map<std::string_view, Infix> kInfixes{
    {"tir.Or", {"or"_L1, 1}},       {"tir.And", {"and"_L1, 2}},   {"tir.EQ", {"=="_L1, 4}}, {"tir.NE", {"!="_L1, 4}},
    {"tir.LT", {"<"_L1, 4}},        {"tir.LE", {"<="_L1, 4}},     {"tir.GT", {">"_L1, 4}},  {"tir.GE", {">="_L1, 4}},
    {"tir.Add", {"+"_L1, 5}},       {"tir.Sub", {"-"_L1, 5}},     {"tir.Mul", {"*"_L1, 6}}, {"tir.Div", {"/"_L1, 6}},
    {"tir.FloorDiv", {"//"_L1, 6}}, {"tir.FloorMod", {"%"_L1, 6}}};

/// Expressions that are written as a call of their fields, in this order.
struct Builtin {
    QLatin1StringView name;
    std::vector<std::string_view> fields;
};

const std::map<std::string_view, Builtin> kBuiltins{
    {"tir.Min", {"min"_L1, {"a", "b"}}},
    {"tir.Max", {"max"_L1, {"a", "b"}}},
    {"tir.Mod", {"truncmod"_L1, {"a", "b"}}},
    {"tir.Select", {"Select"_L1, {"condition", "true_value", "false_value"}}},
    {"tir.Ramp", {"Ramp"_L1, {"base", "stride", "lanes"}}},
    {"tir.Broadcast", {"Broadcast"_L1, {"value", "lanes"}}},
    {"tir.Shuffle", {"Shuffle"_L1, {"vectors", "indices"}}},
    {"tir.Let", {"Let"_L1, {"var", "value", "body"}}}};

/// The field that names what is indexed, and the field of the indices.
const std::map<std::string_view, std::pair<std::string_view, std::string_view>> kAccesses{
    {"tir.BufferLoad", {"buffer", "indices"}},
    {"tir.BufferRegion", {"buffer", "region"}},
    {"tir.ProducerLoad", {"producer", "indices"}},
    {"tir.Load", {"buffer_var", "index"}}};

QString bracketed(const QString& text, bool isNeeded)
{
    return isNeeded ? u'(' + text + u')' : text;
}

QString withoutDialect(const QString& name)
{
    return printable(name.startsWith(u"tir") ? name.mid(name.indexOf(u'.') + 1) : name);
}

} // namespace

QString tirQuoted(QString text)
{
    return u'"' + printable(text.replace(u'\\', uR"(\\)"_s).replace(u'"', uR"(\")"_s)) + u'"';
}

QString shortTirText(const IrView& view, Index record)
{
    return elided(TirWriter(view, kShortBudget, false).text(record), kShortBudget);
}

QString TirWriter::text(Index record, int precedence)
{
    if (isSpent() || m_open.size() == kDeepestExpression || std::ranges::count(m_open, record))
        return u"…"_s;
    const qsizetype before = m_budget;
    spend(1);
    m_open.push_back(record);
    QString written = unguardedText(record, precedence);
    m_open.pop_back();
    m_budget = std::min(m_budget, before - written.size());
    return written;
}

QString TirWriter::unguardedText(Index record, int precedence)
{
    switch (m_view.form(record)) {
    case Form::Null:
        return u"None"_s;
    case Form::Array:
        return u'[' + joined(m_view.items(record)) + u']';
    case Form::Map:
    case Form::DictAttrs:
        return map(record);
    case Form::String:
        return tirQuoted(m_view.name(record));
    case Form::Number:
        return number(record);
    case Form::Var:
    case Form::TirVar:
        return variable(record);
    case Form::Op:
    case Form::GlobalVar:
    case Form::ExternFunc:
        return printable(m_view.name(record));
    case Form::Call:
        return call(record);
    case Form::NDArray:
        return u"T.tensor(…)"_s;
    default:
        return operation(record, precedence);
    }
}

QString TirWriter::operation(Index record, int precedence)
{
    const std::string_view type = m_view.typeName(record);
    if (const auto infix = kInfixes.find(type); infix != kInfixes.end()) {
        const int own = infix->second.precedence;
        const QString left = childText(record, "a", own == kComparisonPrecedence ? own + 1 : own);
        return bracketed(left + u' ' + infix->second.symbol + u' ' + childText(record, "b", own + 1), own < precedence);
    }
    if (const auto builtin = kBuiltins.find(type); builtin != kBuiltins.end()) {
        QStringList arguments;
        for (const std::string_view name : builtin->second.fields) {
            const auto literal = m_view.integer(record, name);
            arguments << (literal && name == "lanes" ? QString::number(*literal) : childText(record, name));
        }
        return u"T.%1(%2)"_s.arg(builtin->second.name, arguments.join(u", "_s));
    }
    if (const auto indexed = kAccesses.find(type); indexed != kAccesses.end())
        return access(record, indexed->second.first, indexed->second.second);
    if (type == "tir.Not")
        return bracketed(u"not "_s + childText(record, "a", kNotPrecedence), kNotPrecedence < precedence);
    if (type == "tir.Cast")
        return u"T.Cast(%1, %2)"_s.arg(tirQuoted(m_view.dtype(record)), childText(record, "value"));
    if (type == "tir.Call")
        return call(record);
    if (type == "Range")
        return range(record);
    if (type == "tir.Any")
        return u"?"_s;
    if (type == "tir.Buffer")
        return variable(record);
    if (type == "tir.IterVar")
        return childText(record, "var");
    if (type == "relax.expr.ShapeExpr")
        return childText(record, "values");
    if (type == "relax.expr.PrimValue")
        return childText(record, "value", precedence);
    if (type.ends_with("StringImm") || type.ends_with("DataTypeImm"))
        return tirQuoted(m_view.text(record, "value"));
    const bool isNamed = m_view.table().leaf(record) || (m_view.form(record) == Form::Other && type.ends_with("Op"));
    return isNamed ? printable(m_view.name(record)) : generic(record);
}

QString TirWriter::joined(std::span<const Index> records)
{
    QStringList texts;
    for (const Index record : records) {
        const bool isLast = isSpent();
        texts << text(record);
        if (isLast)
            break;
    }
    return texts.join(u", "_s);
}

QString TirWriter::variable(Index record)
{
    if (const auto known = m_names.constFind(record); known != m_names.cend())
        return *known;
    QString name = printable(m_view.name(record));
    if (name.isEmpty())
        name = u"v"_s;
    if (!m_tellsApart)
        return name;
    // As TVMScript does, which is how a name with a dot reaches a later release.
    name.replace(u'.', u'_');
    const QString stem = name;
    while (m_nameUses.contains(name))
        name = stem + u'_' + QString::number(++m_nameUses[stem]);
    m_nameUses.insert(name, 0);
    // A buffer and its data pointer have one name in TVM, and mostly stand for the same thing.
    if (const Index data = m_view.child(record, "data"); data != kNone && !m_names.contains(data))
        m_names.insert(data, name + u".data"_s);
    return *m_names.insert(record, name);
}

QString TirWriter::access(Index record, std::string_view buffer, std::string_view indices)
{
    const Index owner = m_view.child(record, buffer);
    const Index operation = m_view.child(owner, "op"); // of a tensor expression
    const Index index = m_view.child(record, indices);
    const QString name = variable(operation == kNone ? owner : operation);
    const QString position = m_view.form(index) == Form::Array ? joined(m_view.items(index)) : text(index);
    const Index predicate = m_view.child(record, "predicate");
    const Index condition =
        m_view.typeName(predicate) == "tir.Broadcast" ? m_view.child(predicate, "value") : predicate;
    const bool isMasked = predicate != kNone && m_view.integer(condition) != 1;
    return u"%1[%2%3]"_s.arg(name, position.isEmpty() ? u"()"_s : position,
                             isMasked ? u", where="_s + text(predicate) : QString());
}

QString TirWriter::bufferArguments(Index buffer)
{
    const Index type = m_view.field(buffer, "shape") ? buffer : m_view.child(buffer, "struct_info_");
    const auto tuple = [&](std::string_view name) {
        const auto items = m_view.list(type, name);
        return u'(' + joined(items) + (items.size() == 1 ? u",)"_s : u")"_s);
    };
    QString written = tuple("shape") + u", "_s + tirQuoted(m_view.dtype(type));
    if (!m_view.list(type, "strides").empty())
        written += u", strides="_s + tuple("strides");
    if (const Index offset = m_view.child(type, "elem_offset"); offset != kNone && m_view.integer(offset) != 0)
        written += u", elem_offset="_s + text(offset);
    const Index pointer = m_view.child(m_view.child(type, "data"), "type_annotation");
    const QString scope =
        m_view.text(type, "scope") + m_view.text(type, "storage_scope") + m_view.text(pointer, "storage_scope");
    return scope.isEmpty() || scope == u"global" ? written : written + u", scope="_s + tirQuoted(scope);
}

QString TirWriter::generic(Index record)
{
    QStringList arguments;
    for (const IrView::Field& field : m_view.table().fields(record)) {
        const std::string_view name = m_view.table().nameOf(field.name());
        const bool isReference = m_view.kind(record, field) == FieldKind::Ref;
        const Index target = m_view.target(record, field);
        if (isSpent())
            break;
        if (name == "body" || name == "span" || (isReference && target == kNone))
            continue;
        const auto brief = [](std::string_view bytes) { return printable(bytes.substr(0, kShortBudget)); };
        arguments << brief(name) + u'=' + (isReference ? text(target) : brief(field.text()));
        spend(isReference ? 1 : arguments.last().size());
    }
    const QString type = decodedText(m_view.typeName(record).substr(0, kShortBudget));
    return u"T.%1(%2)"_s.arg(withoutDialect(type), arguments.join(u", "_s));
}

QString TirWriter::number(Index record) const
{
    const QString dtype = m_view.dtype(record);
    if (dtype == u"bool" || m_view.typeName(record) == "runtime.BoxBool")
        return m_view.integer(record) == 0 ? u"False"_s : u"True"_s;
    if (m_view.typeName(record) != "FloatImm")
        return printable(m_view.name(record));
    const auto value = parseNumber<double>(m_view.numberText(record));
    return u"T.%1(%2)"_s.arg(printable(dtype), value ? numberText(*value) : printable(m_view.name(record)));
}

QString TirWriter::map(Index record)
{
    QStringList texts;
    const std::vector<IrView::Entry> entries = m_view.entries(record);
    spend(static_cast<qsizetype>(entries.size()));
    for (const IrView::Entry& entry : entries) {
        const bool isLast = isSpent();
        const QString key = entry.keyRecord == kNone ? tirQuoted(entry.key) : text(entry.keyRecord);
        texts << key + u": "_s + text(entry.value);
        if (isLast)
            break;
    }
    texts.sort();
    return u'{' + texts.join(u", "_s) + u'}';
}

QString TirWriter::call(Index record)
{
    const Index callee = m_view.child(record, "op");
    const QString arguments = joined(m_view.list(record, "args"));
    if (m_view.form(callee) == Form::GlobalVar)
        return u"%1(%2)"_s.arg(printable(m_view.name(callee)), arguments);
    const QString name = withoutDialect(m_view.name(callee == kNone ? record : callee));
    if (name == "buffer_data"_L1)
        return arguments + u".data"_s;
    const bool readsTensor = m_view.child(record, "func") != kNone; // as 0.6 has it
    return (readsTensor ? u"%1[%2]"_s : u"T.%1(%2)"_s).arg(name, arguments);
}

QString TirWriter::range(Index record)
{
    const Index extent = m_view.child(record, "extent");
    const QString start = childText(record, "min");
    return m_view.integer(extent) == 1 ? start : start + u':' + end(m_view.child(record, "min"), extent);
}

QString TirWriter::end(Index start, Index extent)
{
    const auto first = m_view.integer(start);
    const auto count = m_view.integer(extent);
    if (first == 0)
        return text(extent);
    if (std::int64_t sum = 0; first && count && !qAddOverflow(*first, *count, &sum))
        return QString::number(sum);
    const QString left = text(start, kSumPrecedence);
    return left + u" + "_s + text(extent, kSumPrecedence + 1);
}

} // namespace irscope

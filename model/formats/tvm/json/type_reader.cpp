#include "model/formats/tvm/json/type_reader.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/tir_expression.h"

namespace irscope {
namespace {

constexpr Index kUnread = kNone - 1;
constexpr int kDeepestType = 64;
constexpr std::size_t kHighestRank = 1024;
constexpr qsizetype kLongestDescription = 400;

} // namespace

TypeReader::TypeReader(const IrView& view, GraphBuilder& builder)
    : m_view(view)
    , m_builder(builder)
    , m_typeOf(view.table().size(), kUnread)
{
}

Index TypeReader::read(Index type)
{
    if (type >= m_typeOf.size())
        return kNone;
    if (m_typeOf[type] != kUnread)
        return m_typeOf[type];
    if (m_depth == kDeepestType)
        return kNone;
    m_typeOf[type] = kNone; // what a cycle finds
    ++m_depth;
    m_typeOf[type] = readAnew(type);
    --m_depth;
    return m_typeOf[type];
}

Index TypeReader::ofExpression(Index expression)
{
    for (const std::string_view field : {"struct_info_", "_checked_type_", "type_annotation"}) {
        if (const Index type = read(m_view.child(expression, field)); type != kNone)
            return type;
    }
    return kNone;
}

Index TypeReader::readAnew(Index type)
{
    const std::string_view name = m_view.typeName(type);
    if (name.ends_with("TensorType") || name == "relax.TensorStructInfo" || name.starts_with("tir.Buffer"))
        return tensorType(type);
    if (name == "TupleType" || name == "relax.TupleStructInfo")
        return tupleType(type);
    if (name == "relax.DTensorStructInfo")
        return read(m_view.child(type, "tensor_sinfo"));
    if (m_view.form(type) != Form::Type || name == "Type" || name == "IncompleteType")
        return kNone;
    return m_builder.addType(ValueType::other(elided(description(type), kLongestDescription)));
}

Index TypeReader::tensorType(Index type)
{
    const Index shape = m_view.child(type, "shape");
    const Index list = m_view.form(shape) == Form::Array ? shape : m_view.child(shape, "values");
    // Most files repeat a few plain shapes in thousands of records, which are told apart without a QString.
    const IrView::Field* dtype = m_view.field(type, "dtype");
    bool isPlain = dtype && dtype->isString() && list != kNone && m_view.items(list).size() <= kHighestRank;
    std::string key(isPlain ? dtype->text().substr(0, kLongestDescription) : "");
    for (const Index extent : isPlain ? m_view.items(list) : std::span<const Index>()) {
        const auto size = m_view.integer(extent);
        isPlain = isPlain && size;
        key.append(1, '\0').append(std::to_string(size.value_or(0)));
    }
    if (const auto known = m_tensorTypes.find(key); isPlain && known != m_tensorTypes.end())
        return known->second;
    const Index added = m_builder.addType({.dtype = m_view.dtype(type), .shape = extents(type, list)});
    if (isPlain)
        m_tensorTypes.emplace(std::move(key), added);
    return added;
}

std::optional<std::vector<Extent>> TypeReader::extents(Index type, Index list) const
{
    if (list == kNone) {
        const auto rank = static_cast<std::size_t>(m_view.integer(type, "ndim").value_or(-1));
        return rank <= kHighestRank ? std::optional(std::vector<Extent>(rank)) : std::nullopt;
    }
    if (m_view.items(list).size() > kHighestRank)
        return std::nullopt;
    std::vector<Extent> found;
    for (const Index extent : m_view.items(list)) {
        if (const auto size = m_view.integer(extent))
            found.push_back({std::max<std::int64_t>(*size, -1)});
        else if (m_view.form(extent) == Form::Null || m_view.typeName(extent) == "tir.Any")
            found.emplace_back();
        else
            found.push_back({.symbol = shortTirText(m_view, extent)});
    }
    return found;
}

Index TypeReader::tupleType(Index type)
{
    ValueType tuple{.kind = ValueType::Kind::Tuple};
    for (const Index field : m_view.list(type, "fields"))
        tuple.fields.push_back(read(field));
    return m_builder.addType(std::move(tuple));
}

QString TypeReader::description(Index type)
{
    const std::string_view name = m_view.typeName(type);
    if (name == "FuncType")
        return u"fn(%1) -> "_s.arg(joined(m_view.list(type, "arg_types"))) + text(m_view.child(type, "ret_type"));
    if (name == "relax.FuncStructInfo") {
        const bool isOpaque = m_view.child(type, "params") == kNone;
        const QString parameters = isOpaque ? u"…"_s : joined(m_view.list(type, "params"));
        return u"fn(%1) -> "_s.arg(parameters) + text(m_view.child(type, "ret"));
    }
    if (name == "TypeCall") {
        const QString arguments = joined(m_view.list(type, "args"));
        return text(m_view.child(type, "func")) + (arguments.isEmpty() ? arguments : u'[' + arguments + u']');
    }
    if (name == "relay.RefType")
        return u"ref(%1)"_s.arg(text(m_view.child(type, "value")));
    if (name == "PointerType")
        return text(m_view.child(type, "element_type")) + u'*';
    if (name == "relax.ShapeStructInfo")
        return ValueType{.dtype = u"shape"_s, .shape = extents(type, m_view.child(type, "values"))}.text();
    if (name.starts_with("relax.Object"))
        return u"object"_s;
    const QString own = m_view.name(type) + m_view.dtype(type);
    return own.isEmpty() ? decodedText(name.substr(0, kLongestDescription)) : own;
}

QString TypeReader::text(Index type)
{
    const Index found = read(type);
    return found == kNone ? u"?"_s : m_builder.graph().types[found].text();
}

QString TypeReader::joined(std::span<const Index> types)
{
    QString written;
    for (auto type = types.begin(); type != types.end() && written.size() <= kLongestDescription; ++type)
        written += u", "_s + text(*type);
    return elided(written.mid(2), kLongestDescription);
}

} // namespace irscope

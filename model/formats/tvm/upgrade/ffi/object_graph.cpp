#include "model/formats/tvm/upgrade/ffi/object_graph.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/record_editor.h"

#include <algorithm>

namespace irscope::upgrade::ffi {

ObjectGraph::ObjectGraph(const std::shared_ptr<const IrDocument>& source, const Writer& writer, const QString& step,
                         std::shared_ptr<const ChangeLog> earlier, Progress& progress)
    : m_writer(writer)
    , m_progress(progress)
    , m_texts(std::make_shared<Texts>(Texts{source, {}}))
    , m_changes(std::make_shared<StepChanges>(step, std::move(earlier), m_texts))
    , m_nodes(source->table().size() + 1)
{
    for (Index node = 1; node < size(); ++node)
        m_nodes[node].record = node - 1;
}

std::string_view ObjectGraph::keep(std::string_view text)
{
    const auto known = m_texts->own.find(text);
    return known != m_texts->own.end() ? *known : *m_texts->own.emplace(text).first;
}

std::vector<Index> ObjectGraph::ofType(std::string_view typeName) const
{
    std::vector<Index> nodes;
    if (const auto listed = m_byType.find(typeName); listed != m_byType.end()) {
        std::ranges::copy_if(listed->second, std::back_inserter(nodes),
                             [&](Index node) { return is(node, typeName) && m_nodes[node].replacement == kNone; });
    }
    return nodes;
}

bool ObjectGraph::has(Index node, std::string_view name) const
{
    return std::ranges::find(members(node), name, &Member::name) != members(node).end();
}

Index ObjectGraph::field(Index node, std::string_view name) const
{
    for (const Member& member : members(node)) {
        if (member.name == name)
            return resolved(member.value);
    }
    return kNull;
}

std::vector<Index> ObjectGraph::items(Index node) const
{
    std::vector<Index> all = m_nodes[node].items;
    for (Index& item : all)
        item = resolved(item);
    return all;
}

bool ObjectGraph::isEmpty(Index node) const
{
    return node == kNull || ((is(node, "ffi.Array") || is(node, "ffi.Map")) && m_nodes[node].items.empty());
}

std::optional<std::int64_t> ObjectGraph::integer(Index node) const
{
    const Index value = is(node, "ir.IntImm") ? field(node, "value") : node;
    if (is(value, "bool"))
        return text(value) == "true";
    return is(value, "int") ? parseNumber<std::int64_t>(text(value)) : std::nullopt;
}

std::string_view ObjectGraph::dtypeOf(Index expression) const
{
    const Index ty = field(expression, "ty");
    return textIn(is(ty, "relax.TensorType") ? field(ty, "dtype") : ty, "dtype");
}

std::string_view ObjectGraph::operatorOf(Index call) const
{
    const Index callee = is(call, "ir.Call") ? field(call, "op") : kNull;
    return is(callee, "ir.Op") ? text(callee) : "";
}

void ObjectGraph::workFor(Index node)
{
    m_progress.poll();
    m_owner = recordOf(node);
}

void ObjectGraph::define(Index node, std::string_view typeName, std::string_view leafText)
{
    if (!is(node, typeName))
        m_byType[typeName].push_back(node);
    m_nodes[node].type = typeName;
    m_nodes[node].text = leafText;
}

Index ObjectGraph::object(std::string_view typeName, std::vector<Member> fields)
{
    m_nodes.push_back({.members = std::move(fields), .record = m_owner});
    define(size() - 1, typeName);
    return size() - 1;
}

Index ObjectGraph::copy(Index node)
{
    const Index twin = object(type(node), members(node));
    setItems(twin, items(node));
    return twin;
}

Index ObjectGraph::array(std::vector<Index> elements)
{
    const Index node = object("ffi.Array");
    setItems(node, std::move(elements));
    return node;
}

Index ObjectGraph::map(std::vector<Index> elements)
{
    const Index node = object("ffi.Map");
    setItems(node, std::move(elements));
    return node;
}

Index ObjectGraph::leaf(std::string_view typeName, std::string_view leafText)
{
    auto& byText = m_shared[typeName];
    if (const auto known = byText.find(leafText); known != byText.end())
        return known->second;
    const Index node = object(typeName);
    m_nodes[node].text = keep(leafText);
    return byText[text(node)] = node;
}

Index ObjectGraph::primType(std::string_view dtype)
{
    if (const auto known = m_shared["ir.PrimType"].find(dtype); known != m_shared["ir.PrimType"].end())
        return known->second;
    const Index node = object("ir.PrimType", {{"dtype", leaf("DataType", dtype)}});
    return m_shared["ir.PrimType"][textIn(node, "dtype")] = node;
}

Index ObjectGraph::immediate(std::int64_t value, std::string_view dtype)
{
    return object("ir.IntImm", {{"ty", primType(dtype)}, {"value", number(value)}});
}

Index ObjectGraph::call(std::string_view op, std::vector<Index> arguments, Index ty, Index attrs)
{
    return object("ir.Call", {{"ty", ty},
                              {"op", leaf("ir.Op", op)},
                              {"args", array(std::move(arguments))},
                              {"attrs", attrs},
                              {"ty_args", array({})}});
}

Index ObjectGraph::tuple(std::vector<Index> fields)
{
    std::vector<Index> types = fields;
    for (Index& each : types)
        each = field(each, "ty");
    const Index ty = object("ir.TupleType", {{"fields", array(std::move(types))}});
    return object("relax.expr.Tuple", {{"ty", ty}, {"fields", array(std::move(fields))}});
}

Index ObjectGraph::shape(std::vector<Index> extents)
{
    const Index rank = number(std::ssize(extents));
    const Index values = array(std::move(extents));
    const Index ty = object("relax.ShapeType", {{"values", values}, {"ndim", rank}});
    return object("relax.expr.ShapeExpr", {{"ty", ty}, {"values", values}});
}

Index ObjectGraph::tensorType(Index extents, std::string_view dtype, std::int64_t rank, Index device)
{
    return object("relax.TensorType",
                  {{"shape", extents}, {"dtype", primType(dtype)}, {"vdevice", device}, {"ndim", number(rank)}});
}

void ObjectGraph::set(Index node, std::string_view name, Index value)
{
    if (node == kNull)
        return;
    std::vector<Member>& all = m_nodes[node].members;
    if (const auto known = std::ranges::find(all, name, &Member::name); known != all.end())
        known->value = value;
    else
        all.push_back({name, value});
}

Index ObjectGraph::take(Index node, std::string_view name)
{
    const Index value = field(node, name);
    std::erase_if(m_nodes[node].members, [&](const Member& member) { return member.name == name; });
    return value;
}

void ObjectGraph::replace(Index node, Index other)
{
    if (node != kNull && resolved(other) != node)
        m_nodes[node].replacement = resolved(other);
}

Index ObjectGraph::resolved(Index node) const
{
    while (m_nodes[node].replacement != kNone)
        node = m_nodes[node].replacement;
    return node;
}

void ObjectGraph::requireNoVeto(Index node) const
{
    if (const auto found = m_vetoes.find(node); found != m_vetoes.end() && node != kNull)
        refuse(node, found->second);
}

void ObjectGraph::refuse(Index node, const QString& reason) const
{
    throw Refusal(recordOf(node), reason);
}

bool ObjectGraph::predates(std::string_view reason, Index node) const
{
    const Reason& change = Facts::get().reason(reason);
    if (m_writer.release != change.since || !m_writer.isDevelopment)
        return m_writer.release < change.since;
    const Release before{change.since.majorNumber, change.since.minorNumber - 1};
    throw Refusal(recordOf(node),
                  u"%1. The stamp does not tell whether the file was written before that change of TVM %3. Say --from "
                  "%2 if it was, and --from %3 if it was not."_s.arg(change.why.section(u". "_s, 0, 0), before.text(),
                                                                     change.since.text()),
                  true);
}

void ObjectGraph::log(std::string_view reason, Index node, std::string_view fieldName, std::string_view before,
                      std::string_view after)
{
    const Reason& why = Facts::get().reason(reason);
    const std::string_view op = why.keepsMeaning ? operatorOf(node) : "";
    m_changes->add(why, recordOf(node), node, {op.empty() ? type(node) : op, fieldName, before, after});
}

std::string_view ObjectGraph::shown(Index node)
{
    const auto single = [&](Index value) -> std::string_view {
        if (is(value, "ir.IntImm") || is(value, "ir.FloatImm"))
            return textIn(value, "value");
        if (has(value, "name") || is(value, "ir.PrimType"))
            return textIn(value, has(value, "name") ? "name" : "dtype");
        if (is(value, "ffi.String") || is(value, "DataType"))
            return text(value).empty() ? "\"\"" : text(value);
        if (is(value, "ffi.Map") && isEmpty(value))
            return "{}";
        return value == kNull ? "null" : text(value).empty() ? type(value) : text(value);
    };
    if (!is(node, "ffi.Array"))
        return single(node);
    constexpr std::size_t kMostItems = 12;
    const std::vector<Index>& all = m_nodes[node].items;
    std::string joined;
    for (std::size_t place = 0; place < std::min(all.size(), kMostItems); ++place)
        joined.append(place ? ", " : "").append(single(resolved(all[place])).substr(0, 80));
    return keep('[' + joined + (all.size() > kMostItems ? ", …]" : "]"));
}

void ObjectGraph::warn(Index node, const QString& message)
{
    m_warnings.push_back({.severity = Severity::Warning, .message = message, .record = recordOf(node)});
}

} // namespace irscope::upgrade::ffi

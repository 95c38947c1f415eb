#include "model/core/text.h"
#include "model/formats/tvm/json/problem_list.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"
#include "model/formats/tvm/upgrade/ffi/table_builder.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope::upgrade::ffi {
namespace {

/// From this release on, an immediate in a table of attributes is meant as one.
constexpr Release kFirstWithPlainAttributes{0, 25};

bool isValidDtype(std::string_view dtype)
{
    static const QRegularExpression kDtype(QRegularExpression::anchoredPattern(
        uR"(|handle|(bool|(u?int|b?float)\d*|float[468]_e\dm\d(b11)?(fn|fnuz|fnu)?)(x(vscalex)?\d+)?)"_s));
    return kDtype.match(printable(dtype)).hasMatch();
}

class ObjectWriter {
public:
    explicit ObjectWriter(ObjectGraph& graph)
        : m_graph(graph)
        , m_builder(graph.textOwner())
    {
    }

    RecordTable run() &&
    {
        const Slot root = slotOf(m_graph.root(), false);
        std::vector<std::pair<Slot, bool>> pending{{root, false}}; // a slot, and whether its parts are written
        while (!pending.empty()) {
            const auto [slot, isReady] = pending.back();
            pending.pop_back();
            m_graph.workFor(slot.node);
            if (isReady) {
                const Index record = write(slot);
                resultOf(slot) = record;
                m_readRecords.resize(m_builder.table().size(), m_graph.recordOf(slot.node));
                continue;
            }
            if (resultOf(slot) != kNone)
                continue;
            resultOf(slot) = kOpen;
            pending.emplace_back(slot, true);
            const std::vector<Slot> parts = prepare(slot);
            for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
                if (resultOf(*part) == kOpen)
                    m_graph.refuse(slot.node, u"It would have to contain itself."_s);
                if (resultOf(*part) == kNone)
                    pending.emplace_back(*part, false);
            }
        }
        std::vector<Index> results(m_graph.size());
        for (Index node = 0; node < m_graph.size(); ++node)
            results[node] =
                std::min(resultOf({m_graph.resolved(node), false}), resultOf({m_graph.resolved(node), true}));
        results[kNull] = kNone;
        m_graph.changes()->finish(std::move(results), std::move(m_readRecords));
        return std::move(m_builder).finish(resultOf(root));
    }

private:
    static constexpr Index kOpen = kNone - 1;

    /// One immediate, or one list of them, can be needed both as it is and as plain numbers.
    struct Slot {
        Index node;
        bool isPlain;
    };

    bool isImmediate(Index node) const { return m_graph.is(node, "ir.IntImm") || m_graph.is(node, "ir.FloatImm"); }
    bool isMap(Index node) const { return m_graph.is(node, "ffi.Map") || m_graph.is(node, "ffi.Dict"); }
    bool isContainer(Index node) const
    {
        return isMap(node) || m_graph.is(node, "ffi.Array") || m_graph.is(node, "ffi.List");
    }
    Slot slotOf(Index node, bool isPlain) const { return {node, isPlain && (isImmediate(node) || isContainer(node))}; }

    Slot slotOf(Index node, const FieldSchema& field) const
    {
        const std::string& declared = field.declared;
        const bool isPlain = declared.find("<int>") != std::string::npos
                             || declared.find("<float>") != std::string::npos
                             || (declared.ends_with(",Any>") && m_graph.writer().release < kFirstWithPlainAttributes);
        return slotOf(m_graph.field(node, field.name), isPlain);
    }

    Index& resultOf(Slot slot)
    {
        const std::size_t place = 2 * static_cast<std::size_t>(slot.node) + slot.isPlain;
        if (place >= m_results.size())
            m_results.resize(2 * static_cast<std::size_t>(m_graph.size()), kNone);
        return m_results[place];
    }

    [[noreturn]] void refuseLacking(Index node, const QString& what, std::string_view name) const
    {
        m_graph.refuse(node, u"That release %1."_s.arg(what.arg(excerpt(name))));
    }

    /// Gives what must be written before it.
    std::vector<Slot> prepare(Slot slot)
    {
        const Index node = slot.node;
        m_graph.requireNoVeto(node);
        std::vector<Slot> parts;
        if (isContainer(node)) {
            for (const Index item : m_graph.items(node))
                parts.push_back(slotOf(item, slot.isPlain));
        }
        const TypeSchema* type = slot.isPlain ? nullptr : m_latest.type(m_graph.type(node));
        if (!type)
            return parts;
        dropFields(node, *type);
        for (const FieldSchema& field : type->fields) {
            if (!m_graph.has(node, field.name))
                fill(node, field);
            if (field.kind == FieldKind::Ref) {
                conform(node, field);
                parts.push_back(slotOf(node, field));
            }
        }
        return parts;
    }

    void dropFields(Index node, const TypeSchema& type)
    {
        for (const auto& [name, stored] : m_graph.members(node)) {
            if (type.field(name))
                continue;
            const Index value = m_graph.resolved(stored);
            if (name != "span" && !m_graph.isEmpty(value))
                refuseLacking(node, u"has nothing that stands for its field %1"_s, name);
            m_graph.log("gone", node, name, m_graph.shown(value), "");
        }
    }

    void fill(Index node, const FieldSchema& field)
    {
        auto found = m_facts.filled.find(field.name);
        if (found == m_facts.filled.end())
            found = m_facts.filled.find(std::string(m_graph.type(node)) + '.' + field.name);
        if (found == m_facts.filled.end())
            refuseLacking(node, u"needs the field %1, for which no value is known"_s, field.name);
        const QJsonValue& recipe = found->second;
        const Index value = recipe.isString()  ? m_graph.string(recipe.toString().toStdString())
                            : recipe.isArray() ? m_graph.array({})
                                               : kNull;
        m_graph.set(node, field.name, value);
        if (node <= m_graph.recordOf(node) + 1) // a node that a rule made is listed with that rule
            m_graph.log("filled", node, field.name, "", m_graph.shown(value));
    }

    /// What stands for "none" differs between the releases.
    void conform(Index node, const FieldSchema& field)
    {
        const std::string& declared = field.declared;
        const Index value = m_graph.field(node, field.name);
        if (declared == "Optional<DataType>" && value != kNull && m_graph.text(value).empty()) {
            m_graph.set(node, field.name, kNull);
            return m_graph.log("unset-dtype", node, field.name, "\"\"", "null");
        }
        if (declared == "Optional<DataType>" && m_graph.is(value, "ffi.String"))
            m_graph.set(node, field.name, m_graph.leaf("DataType", m_graph.text(value)));
        if (value != kNull)
            return;
        const Index empty =
            declared == "ir.Type"               ? m_graph.object("ir.Type")
            : declared == "ir.DictAttrs"        ? m_graph.object("ir.DictAttrs", {{"__dict__", m_graph.map({})}})
            : declared == "ir.SourceMap"        ? m_graph.object("ir.SourceMap", {{"source_map", m_graph.map({})}})
            : declared.starts_with("ffi.Array") ? m_graph.array({})
            : declared.starts_with("ffi.Map")   ? m_graph.map({})
                                                : kNull;
        if (empty != kNull) {
            m_graph.set(node, field.name, empty);
            m_graph.log("filled", node, field.name, "null", m_graph.shown(empty));
        }
    }

    Index write(Slot slot)
    {
        const Index node = slot.node;
        if (node == kNull)
            return TableBuilder::kNull;
        if (isContainer(node)) {
            std::vector<Index> items = m_graph.items(node);
            for (Index& item : items)
                item = resultOf(slotOf(item, slot.isPlain));
            return isMap(node) ? m_builder.map(items) : m_builder.array(items);
        }
        if (slot.isPlain)
            return writePlain(node);
        const TypeSchema* type = m_latest.type(m_graph.type(node));
        if (!type)
            return writeLeaf(node);
        m_members.clear();
        for (const FieldSchema& field : type->fields) {
            if (field.kind == FieldKind::Ref)
                m_members.emplace_back(field.name, resultOf(slotOf(node, field)));
            else
                m_members.push_back(inlineValue(node, field));
        }
        return m_builder.object(m_graph.type(node), m_members);
    }

    Index writePlain(Index immediate)
    {
        const Index value = m_graph.field(immediate, "value");
        const bool isBoolean = m_graph.dtypeOf(immediate) == "bool";
        const std::string_view type = isBoolean ? "bool" : m_graph.is(immediate, "ir.IntImm") ? "int" : "float";
        if (!m_graph.is(value, "int") && !m_graph.is(value, "float"))
            refuseLacking(immediate, u"needs the field %1, for which no value is known"_s, "value");
        const std::string_view text = !isBoolean ? m_graph.text(value) : m_graph.integer(value) == 0 ? "false" : "true";
        m_graph.log("plain-numbers", immediate, "", m_graph.type(immediate), type);
        return m_builder.leaf(type, text);
    }

    TableBuilder::Member inlineValue(Index node, const FieldSchema& field)
    {
        const Index stored = m_graph.field(node, field.name);
        const Index value = isImmediate(stored) ? m_graph.field(stored, "value") : stored;
        if (value != stored)
            m_graph.log("plain-numbers", node, field.name, m_graph.type(stored), m_graph.text(value));
        if (field.kind == FieldKind::Dtype && (m_graph.is(value, "DataType") || m_graph.is(value, "ffi.String")))
            return {field.name, checkedDtype(node, m_graph.text(value))};
        if (field.kind == FieldKind::Float && m_graph.is(value, "float"))
            return {field.name, m_graph.text(value)};
        const auto whole = m_graph.integer(value);
        if (!whole || field.kind == FieldKind::Dtype) {
            m_graph.refuse(node, u"That release does not read %1 in the field %2."_s.arg(excerpt(m_graph.shown(value)),
                                                                                         excerpt(field.name)));
        }
        return {field.name, *whole};
    }

    std::string_view checkedDtype(Index node, std::string_view dtype)
    {
        if (m_dtypes.insert(dtype).second && !isValidDtype(dtype))
            refuseLacking(node, u"does not have the dtype %1"_s, dtype);
        return dtype;
    }

    Index writeLeaf(Index node)
    {
        static constexpr std::array<std::string_view, 8> kBuiltIns{"int",        "float",     "bool",      "DataType",
                                                                   "ffi.String", "ffi.Bytes", "ffi.Shape", "Device"};
        const std::string_view type = m_graph.type(node);
        const std::string_view text = m_graph.text(node);
        if (type == "ffi.Tensor")
            return m_builder.tensor(text);
        if (const QString why = Facts::refusalOf(m_facts.refusedTypes, type); !why.isEmpty())
            m_graph.refuse(node, why);
        if (std::ranges::count(kBuiltIns, type) == 0 && (!m_latest.leafTypes.contains(type) || type == "ffi.Module"))
            m_graph.refuse(node, u"That release does not have this type, nor an equivalent."_s);
        if (text.empty() && (type == "Device" || type == "ffi.Shape"))
            m_graph.refuse(node, u"Its value is stored in a form that irscope does not know."_s);
        if (type == "ir.Op" && !m_latest.op(text))
            refuseLacking(node, u"does not have the operator %1, and no equivalent is known"_s, text);
        if (type == "target.TargetKind" && !m_facts.targetKinds.contains(text))
            refuseLacking(node, u"does not have the target %1"_s, text);
        if (!QByteArrayView(text.data(), std::ssize(text)).isValidUtf8())
            refuseLacking(node, u"reads only UTF-8, which the text \"%1\" is not"_s, text);
        return m_builder.leaf(type, type == "DataType" ? checkedDtype(node, text) : text);
    }

    ObjectGraph& m_graph;
    const Facts& m_facts = Facts::get();
    const Schema& m_latest = *schemaOf(kLatestRelease);
    TableBuilder m_builder;
    std::vector<Index> m_results;
    std::vector<Index> m_readRecords{kNone};
    std::vector<TableBuilder::Member> m_members;
    std::set<std::string_view> m_dtypes;
};

} // namespace

RecordTable writeObjects(ObjectGraph& graph)
{
    return ObjectWriter(graph).run();
}

} // namespace irscope::upgrade::ffi

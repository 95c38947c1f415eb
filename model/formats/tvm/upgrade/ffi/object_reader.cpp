#include "model/core/text.h"
#include "model/formats/tvm/json/file_schema.h"
#include "model/formats/tvm/json/problem_list.h"
#include "model/formats/tvm/upgrade/ffi/passes.h"
#include "model/formats/tvm/upgrade/ffi/table_builder.h"

#include <QtEndian>

#include <algorithm>

namespace irscope::upgrade::ffi {
namespace {

/// It has the old layout with the names and the plain values of the new one.
constexpr Release kMixedRelease{0, 21};

std::string_view lookUpName(const Facts::Table<std::string>& table, std::string_view name)
{
    const auto found = table.find(name);
    return found == table.end() ? name : std::string_view(found->second);
}

class ObjectReader {
public:
    ObjectReader(const RecordTable& table, ObjectGraph& graph)
        : m_table(table)
        , m_graph(graph)
        , m_fileSchema(table, Vocabulary(table))
        , m_types(table.symbolCount())
        , m_states(table.size())
    {
    }

    void run()
    {
        const Index root = m_table.header().root;
        if (root >= m_table.size())
            m_graph.refuse(kNull, u"The root points outside the table, so the file is damaged."_s);
        m_graph.setRoot(nodeOf(root));
        dropKeys(kNone, m_table.header().foreignMembers);
        std::vector<std::pair<Index, bool>> pending{{root, false}}; // a record, and whether it is read
        std::size_t count = 0;
        while (!pending.empty()) {
            const auto [record, isRead] = pending.back();
            pending.pop_back();
            if (isRead || m_states[record] != State::New) {
                m_states[record] = State::Done;
                continue;
            }
            m_graph.progress().report(++count, m_table.size());
            m_states[record] = State::Open;
            pending.emplace_back(record, true);
            m_targets.clear();
            read(record);
            for (auto target = m_targets.rbegin(); target != m_targets.rend(); ++target) {
                if (m_states[*target] == State::Open)
                    refuseDamaged(record, u"Its reference to %1 closes a cycle"_s.arg(m_table.place(*target)));
                if (m_states[*target] == State::New)
                    pending.emplace_back(*target, false);
            }
        }
        listUnused();
    }

private:
    enum class State : std::uint8_t { New, Open, Done };
    enum class Fate { Kept, Derived, Unknown };
    struct FieldPlan {
        Symbol symbol = kNone;
        std::string_view name;
        FieldKind kind = FieldKind::Ref;
        Fate fate = Fate::Kept;
        bool mayBeIndex = false; ///< the stamp cannot tell whether it is still one
    };
    struct TypePlan {
        std::string_view name;
        bool isRenamed = false;
        std::vector<FieldPlan> fields;
    };

    Index nodeOf(Index record) const { return m_table.isNull(record) ? kNull : record + 1; }

    [[noreturn]] void refuseDamaged(Index record, const QString& what) const
    {
        m_graph.refuse(record + 1, what + u", so the file is damaged."_s);
    }

    const TypePlan& planOf(Index record)
    {
        const Symbol type = m_table.type(record);
        std::optional<TypePlan>& plan = m_types[type];
        if (plan)
            return *plan;
        const std::string_view spelt = m_table.nameOf(type);
        std::string name(lookUpName(m_facts.types, m_facts.withNewPrefix(spelt)));
        for (const std::string& prefix : m_facts.namespaces) {
            if (m_latest.type(prefix + name) || m_latest.leafTypes.contains(prefix + name))
                name.insert(0, prefix);
        }
        plan = {.name = m_graph.keep(lookUpName(m_facts.layoutTypes, name)),
                .isRenamed = name != spelt && (m_latest.type(name) || m_latest.leafTypes.contains(name))};
        for (const FileSchema::FieldFacts& field : m_fileSchema.type(type).fields)
            plan->fields.push_back(planField(type, plan->name, field));
        return *plan;
    }

    FieldPlan planField(Symbol type, std::string_view typeName, const FileSchema::FieldFacts& field) const
    {
        const std::string_view spelt = m_table.nameOf(field.name);
        FieldPlan plan{field.name, lookUpName(m_facts.fields, spelt), field.kind};
        const std::string path = std::string(typeName).append(".").append(spelt);
        const TypeSchema* latestType = m_latest.type(typeName);
        const FieldSchema* latest = latestType ? latestType->field(plan.name) : nullptr;
        const ObjectGraph::Writer& writer = m_graph.writer();
        const std::vector<const Schema*>& own = m_fileSchema.provenance().schemas;
        // A small number looks like an index, so for a release without a schema nothing is left to inference that the
        // nearest schema and the list of exceptions can tell.
        if (own.empty() && field.declared && field.declared->kind != FieldKind::Tensor
            && field.declared->kind != FieldKind::Text)
            plan.kind = field.declared->kind;
        else if (latest && (!field.declared || !field.isCertain)
                 && (latest->kind != FieldKind::Ref || !field.isCertain))
            plan.kind = latest->kind;
        const auto since = m_facts.inlineSince.find(path);
        if (since != m_facts.inlineSince.end() && latest && !(m_isFfi && latest->kind == FieldKind::Ref)) {
            plan.kind = writer.release < since->second   ? FieldKind::Ref
                        : latest->kind == FieldKind::Ref ? FieldKind::Int
                                                         : latest->kind;
            plan.mayBeIndex = writer.release == since->second && writer.isDevelopment;
        }
        const bool isOfOwnRelease = !own.empty() && m_fileSchema.type(type).source == own.front();
        if (m_facts.derived.contains(spelt) || m_facts.derived.contains(path))
            plan.fate = Fate::Derived;
        else if (isOfOwnRelease && !writer.isDevelopment && !field.declared && !latest)
            plan.fate = Fate::Unknown;
        return plan;
    }

    void dropKeys(Index record, std::span<const RecordTable::ForeignMember> members)
    {
        for (const auto& [key, json] : members)
            dropUnknown(record, key, json);
    }

    void dropUnknown(Index record, std::string_view key, std::string_view value)
    {
        m_graph.changes()->add(m_facts.reason("unknown"), record, record == kNone ? kNone : record + 1,
                               {m_table.typeName(record), key, value, ""});
        if (!std::exchange(m_hasDroppedKeys, true))
            m_graph.warn(kNull, u"keys that TVM does not know were dropped; the changes list them"_s);
    }

    Index follow(Index record, Index target)
    {
        if (target >= m_table.size())
            refuseDamaged(record, u"It points outside the table"_s);
        m_targets.push_back(target);
        return nodeOf(target);
    }

    void read(Index record)
    {
        if (m_table.isNull(record))
            return;
        const TypePlan& plan = planOf(record);
        const Index node = record + 1;
        m_graph.workFor(node);
        m_graph.define(node, plan.name);
        dropKeys(record, m_table.foreignMembers(record));
        if (plan.isRenamed)
            m_graph.log("type", node, "", m_table.typeName(record), plan.name);
        const std::string_view name = plan.name;
        if (name == "ffi.Array" || name == "ffi.List" || name == "ffi.Map" || name == "ffi.Dict")
            return readContainer(record, name == "ffi.Map" || name == "ffi.Dict");
        const bool isScalar = name == "int" || name == "float" || name == "bool" || name == "DataType";
        if (isScalar || m_table.leaf(record) || name == "ffi.String" || m_latest.leafTypes.contains(name))
            return m_graph.define(node, name, leafText(record, name));
        for (const FieldPlan& field : plan.fields) {
            if (const RecordTable::Field* value = m_table.field(record, field.symbol))
                readField(record, field, *value);
        }
    }

    void readContainer(Index record, bool isMap)
    {
        const std::span<const Index> stored = m_table.items(record);
        const auto* keys = isMap ? m_table.keys(record) : nullptr;
        if (keys ? keys->size() != stored.size() : isMap && stored.size() % 2 != 0)
            refuseDamaged(record, u"The map's keys and values do not pair up"_s);
        std::vector<Index> items;
        for (std::size_t place = 0; place < stored.size(); ++place) {
            if (keys)
                items.push_back(m_graph.string((*keys)[place]));
            items.push_back(follow(record, stored[place]));
        }
        m_graph.setItems(record + 1, std::move(items));
    }

    void readField(Index record, const FieldPlan& plan, const RecordTable::Field& field)
    {
        const Index node = record + 1;
        const std::string_view spelt = m_table.nameOf(plan.symbol);
        const std::string_view text = field.text();
        if (plan.fate == Fate::Unknown)
            return dropUnknown(record, spelt, text);
        if (plan.fate == Fate::Derived) {
            const Index target = m_table.reference(&field);
            m_derived.push_back(target);
            return m_graph.log("derived", node, spelt, m_table.isNull(target) ? "null" : m_table.typeName(target), "");
        }
        if (const std::string_view target = m_table.typeName(m_table.reference(&field));
            plan.mayBeIndex && (target.ends_with("IntImm") || target.ends_with("Float"))) {
            m_graph.refuse(node, u"The stamp does not tell whether its field %1 is a number or still the index of one. "
                                 "Say with --from which release wrote the file."_s.arg(excerpt(spelt)));
        }
        if (plan.name != spelt)
            m_graph.log("field", node, spelt, spelt, plan.name);
        const bool isNull = text == "null" && (m_isFfi ? !field.isString() : m_graph.writer().release >= kMixedRelease);
        m_graph.set(node, plan.name, isNull ? kNull : valueOf(record, plan, field));
    }

    Index valueOf(Index record, const FieldPlan& plan, const RecordTable::Field& field)
    {
        const std::string_view text = field.text();
        switch (plan.kind) {
        case FieldKind::Ref:
            return follow(record, m_table.reference(&field));
        case FieldKind::Int:
            return m_graph.leaf("int", scalarText(record, "int", text));
        case FieldKind::Bool:
            return m_graph.leaf("bool", scalarText(record, "bool", text));
        case FieldKind::Float:
            return m_graph.leaf("float", scalarText(record, "float", text));
        case FieldKind::Dtype:
            return m_graph.leaf("DataType", dtypeText(record, text));
        case FieldKind::Text:
            return m_graph.string(text);
        case FieldKind::Tensor:
            break;
        }
        const Index position = parseNumber<Index>(text).value_or(kNone);
        if (position >= m_table.header().tensors.size())
            refuseDamaged(record, u"It points outside the list of tensors"_s);
        const auto [tensor, isNew] = m_tensors.try_emplace(position);
        if (isNew) {
            tensor->second = m_graph.object("ffi.Tensor");
            m_graph.define(tensor->second, "ffi.Tensor", tensorText(record, m_table.header().tensors[position]));
        }
        return tensor->second;
    }

    std::string_view leafText(Index record, std::string_view type)
    {
        const RecordTable::Leaf* leaf = m_table.leaf(record);
        std::string_view text = !leaf                                          ? ""
                                : leaf->key == RecordTable::Leaf::Key::ReprB64 ? m_graph.keep(m_table.leafText(record))
                                                                               : leaf->text;
        if (!leaf && m_table.fields(record).size() == 1)
            text = m_table.fields(record).front().text();
        if (type == "int" || type == "float" || type == "bool")
            return m_graph.keep(scalarText(record, type, text));
        if (type == "DataType")
            return dtypeText(record, text);
        if (type == "ffi.Tensor")
            return tensorText(record, text);
        if (type == "ffi.Shape" && !m_isFfi)
            return shapeText(record, text);
        if (type == "ir.Op")
            return renamed(record, text, m_facts.withNewPrefix(text));
        return type == "ir.EnvFunc" ? renamed(record, text, lookUpName(m_facts.functions, text)) : text;
    }

    std::string_view renamed(Index record, std::string_view before, std::string_view after)
    {
        if (before == after)
            return before;
        m_graph.log("name", record + 1, "", before, m_graph.keep(after));
        return m_graph.keep(after);
    }

    std::string scalarText(Index record, std::string_view type, std::string_view text) const
    {
        if (type == "bool" && (text == "true" || text == "1" || text == "false" || text == "0"))
            return text == "true" || text == "1" ? "true" : "false";
        if (const auto whole = type == "int" ? parseNumber<std::int64_t>(text) : std::nullopt)
            return std::to_string(*whole);
        if (const auto real = type == "float" ? parseNumber<double>(text) : std::nullopt)
            return TableBuilder::realText(*real);
        refuseDamaged(record,
                      u"It holds \"%1\" in the place of a value of the kind %2"_s.arg(excerpt(text), excerpt(type)));
    }

    std::string_view dtypeText(Index record, std::string_view text)
    {
        const std::size_t lanes = std::min(text.find('x'), text.size());
        const auto found = m_facts.dtypes.find(text.substr(0, lanes));
        return found == m_facts.dtypes.end() ? text
                                             : renamed(record, text, found->second + std::string(text.substr(lanes)));
    }

    std::string_view tensorText(Index record, std::string_view base64)
    {
        // These four characters hold bytes 27 to 29: the end of the rank, the dtype's code, and its bits.
        constexpr std::size_t kAt = 36;
        if (base64.size() < kAt + 4)
            return base64; // the check of the result says what is wrong
        QByteArray bytes = QByteArray::fromBase64(QByteArray(base64.data() + kAt, 4));
        for (const Facts::TensorCode& code : m_facts.tensorCodes) {
            if (bytes.size() != 3 || bytes[1] != code.from[0] || bytes[2] != code.from[1])
                continue;
            const ObjectGraph::Writer& writer = m_graph.writer();
            if (!m_isFfi && writer.isDevelopment && code.before == writer.release) {
                m_graph.refuse(
                    record + 1,
                    u"The code of its tensor's dtype changed its meaning in TVM %1. Say with --from which release wrote the file."_s
                        .arg(writer.release.text()));
            }
            if (code.before && (m_isFfi || writer.release >= *code.before))
                continue;
            const auto shown = [&](std::array<char, 2> pair) {
                return m_graph.keep("code " + std::to_string(pair[0]) + ", bits " + std::to_string(pair[1]));
            };
            m_graph.log("tensor-code", record + 1, "data", shown(code.from), shown(code.to));
            bytes.replace(1, 2, code.to.data(), 2);
            return m_graph.keep(std::string(base64).replace(kAt, 4, viewOf(bytes.toBase64())));
        }
        return base64;
    }

    /// The old layout has the base64 of a count and the extents.
    std::string_view shapeText(Index record, std::string_view base64)
    {
        const QByteArray bytes = QByteArray::fromBase64(QByteArray(base64.data(), std::ssize(base64)));
        if (bytes.isEmpty() || bytes.size() % 8 != 0 || qFromLittleEndian<qint64>(bytes.data()) != bytes.size() / 8 - 1)
            m_graph.refuse(record + 1, u"Its extents are stored in a form that irscope does not know."_s);
        std::string text;
        for (qsizetype at = 8; at < bytes.size(); at += 8)
            text.append(text.empty() ? "" : ",").append(std::to_string(qFromLittleEndian<qint64>(bytes.data() + at)));
        return m_graph.keep('[' + text + ']');
    }

    /// What only a derived field leads to went with that field.
    void listUnused()
    {
        while (!m_derived.empty()) {
            const Index record = m_derived.back();
            m_derived.pop_back();
            if (record >= m_table.size() || std::exchange(m_states[record], State::Done) != State::New)
                continue;
            m_derived.insert(m_derived.end(), m_table.items(record).begin(), m_table.items(record).end());
            for (const RecordTable::Field& field : m_table.fields(record)) {
                if (m_fileSchema.field(m_table.type(record), field.name()).kind == FieldKind::Ref)
                    m_derived.push_back(m_table.reference(&field));
            }
        }
        for (Index record = 0; record < m_table.size(); ++record) {
            if (m_states[record] == State::New && !m_table.isNull(record))
                m_graph.changes()->add(m_facts.reason("unused"), record, kNone, {m_table.typeName(record), "", "", ""});
        }
    }

    const RecordTable& m_table;
    ObjectGraph& m_graph;
    const Facts& m_facts = Facts::get();
    const Schema& m_latest = *schemaOf(kLatestRelease);
    bool m_isFfi = m_table.header().layout == RecordTable::Layout::Ffi;
    FileSchema m_fileSchema;
    std::vector<std::optional<TypePlan>> m_types;
    std::vector<State> m_states;
    std::vector<Index> m_targets;
    std::vector<Index> m_derived;
    std::unordered_map<Index, Index> m_tensors;
    bool m_hasDroppedKeys = false;
};

} // namespace

void readObjects(const RecordTable& table, ObjectGraph& graph)
{
    ObjectReader(table, graph).run();
}

} // namespace irscope::upgrade::ffi

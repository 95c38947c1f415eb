#include "model/formats/tvm/json/reference_check.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/problem_list.h"

#include <algorithm>
#include <array>

namespace irscope {
namespace {

enum class ReferenceProblem { Dropped, Attributes };

/// A null loads in many more fields, but is never meant there.
constexpr std::array<std::string_view, 5> kMayBeNull{"span", "attrs", "dom", "target", "source_name"};
constexpr std::array<std::string_view, 6> kNoObjects{"None", "int", "bool", "float", "DataType", "Device"};

/// A declared type, such as Optional<ffi.Array<int>>, with the verdicts reached so far.
struct DeclaredType {
    enum class Kind { Any, Optional, List, Map, Named };
    Kind kind = Kind::Any;
    std::string_view name;
    std::vector<DeclaredType> parts;
    Symbol requiredType = kNone;
    bool hasRequiredType = false;
    std::vector<std::optional<bool>> fitsByType;
    std::set<Index> fittingContainers; ///< the long ones, since many records may share one
};

class ReferenceChecker {
public:
    ReferenceChecker(const RecordTable& table, const Schema& schema)
        : m_table(table)
        , m_schema(schema)
        , m_problems(table)
        , m_plans(table.symbolCount())
    {
    }

    std::vector<Diagnostic> run(Progress& progress) &&
    {
        const Symbol call = m_table.findSymbol("ir.Call");
        for (Index record = 0; record < m_table.size(); ++record) {
            progress.report(record, m_table.size());
            for (Demand& demand : demandsOf(record))
                check(record, demand);
            if (m_table.type(record) == call)
                checkAttributes(record);
        }
        return std::move(m_problems).take();
    }

private:
    struct Demand {
        Symbol name;
        const FieldSchema* field;
        bool mayBeNull;
        DeclaredType type;
    };

    DeclaredType parse(std::string_view declared, std::string_view requiredType) const
    {
        using enum DeclaredType::Kind;
        const std::size_t open = declared.find('<');
        const std::string_view head = declared.substr(0, open);
        const std::string_view inner =
            open == std::string_view::npos ? "Any" : declared.substr(open + 1, declared.size() - open - 2);
        DeclaredType type{.name = head, .fitsByType = std::vector<std::optional<bool>>(m_table.symbolCount())};
        if (head == "Optional" || head == "ffi.Array" || head == "ffi.List") {
            type.kind = head == "Optional" ? Optional : List;
            type.parts.push_back(parse(inner, requiredType));
        } else if (head == "ffi.Map" || head == "ffi.Dict") {
            const std::size_t comma = inner.find(',');
            type.kind = Map;
            type.parts.push_back(parse(inner.substr(0, comma), {}));
            type.parts.push_back(parse(inner.substr(comma + 1), {}));
        } else if (head != "Any") {
            type.kind = Named;
            type.name = head == "std::string" ? "ffi.String" : head == "dtype" ? "DataType" : head;
            type.hasRequiredType = !requiredType.empty();
            type.requiredType = m_table.findSymbol(requiredType);
        }
        return type;
    }

    std::vector<Demand>& demandsOf(Index record)
    {
        auto& plan = m_plans[m_table.type(record)];
        if (plan)
            return *plan;
        plan.emplace();
        const TypeSchema* type = m_schema.type(m_table.typeName(record));
        for (const FieldSchema& field : type ? std::span(type->fields) : std::span<const FieldSchema>()) {
            if (field.kind == FieldKind::Ref) {
                plan->push_back({m_table.findSymbol(field.name), &field,
                                 field.isNullable && std::ranges::count(kMayBeNull, field.name) > 0,
                                 parse(field.declared, field.requiredType)});
            }
        }
        return *plan;
    }

    bool isKindOf(std::string_view key, const DeclaredType& type) const
    {
        if (type.kind == DeclaredType::Kind::List)
            return key == "ffi.Array" || key == "ffi.List";
        if (type.kind == DeclaredType::Kind::Map)
            return key == "ffi.Map" || key == "ffi.Dict";
        if (type.name == "ffi.Object")
            return std::ranges::count(kNoObjects, key) == 0;
        while (key != type.name) {
            const auto parent = m_schema.bases.find(key);
            if (parent == m_schema.bases.end())
                return false;
            key = parent->second;
        }
        return true;
    }

    /// Recurses to the depth of the declaration.
    bool fits(Index record, DeclaredType& type) const
    {
        constexpr std::size_t kLong = 16;
        if (type.kind == DeclaredType::Kind::Any)
            return true;
        if (type.kind == DeclaredType::Kind::Optional)
            return m_table.isNull(record) || fits(record, type.parts.front());
        std::optional<bool>& isOfKind = type.fitsByType[m_table.type(record)];
        if (!isOfKind)
            isOfKind = isKindOf(m_table.typeName(record), type);
        if (!*isOfKind)
            return false;
        if (type.hasRequiredType) {
            const Index own = m_table.reference(record, m_ty);
            return own != kNone && m_table.type(own) == type.requiredType;
        }
        const std::span<const Index> items = type.parts.empty() ? std::span<const Index>() : m_table.items(record);
        if (items.size() > kLong && type.fittingContainers.contains(record))
            return true;
        for (std::size_t place = 0; place < items.size(); ++place) {
            if (!fits(items[place], type.parts[place % type.parts.size()]))
                return false;
        }
        if (items.size() > kLong)
            type.fittingContainers.insert(record);
        return true;
    }

    void check(Index record, Demand& demand)
    {
        const Index target = m_table.reference(record, demand.name);
        if (target == kNone || (demand.mayBeNull && m_table.isNull(target)) || fits(target, demand.type))
            return;
        const FieldSchema& field = *demand.field;
        m_problems.add(Severity::Error, ReferenceProblem::Dropped, record, field.name, [&] {
            const QString ty =
                field.requiredType.empty() ? QString() : u" with a ty of "_s + excerpt(field.requiredType);
            return u"field %1 must be %2%3, which %4 is not; TVM %5 loads the file without that value"_s.arg(
                excerpt(field.name), excerpt(field.declared), ty, m_table.place(target), m_schema.release.text());
        });
    }

    void checkAttributes(Index call)
    {
        const Index callee = m_table.reference(call, "op");
        const RecordTable::Leaf* name = m_table.typeName(callee) == "ir.Op" ? m_table.leaf(callee) : nullptr;
        const OperatorSchema* op = name ? m_schema.op(name->text) : nullptr;
        if (!op)
            return;
        const std::string& wanted = op->attrsSeen.empty() ? op->attrsType : op->attrsSeen;
        const std::string_view given = m_table.typeName(m_table.reference(call, "attrs"));
        if (wanted.empty() || given == wanted)
            return;
        m_problems.add(Severity::Error, ReferenceProblem::Attributes, call, name->text, [&] {
            return u"%1 needs attributes of the type %2 in TVM %3, but has %4"_s.arg(
                excerpt(name->text), excerpt(wanted), m_schema.release.text(), excerpt(given));
        });
    }

    const RecordTable& m_table;
    const Schema& m_schema;
    ProblemList m_problems;
    Symbol m_ty = m_table.findSymbol("ty");
    std::vector<std::optional<std::vector<Demand>>> m_plans;
};

} // namespace

std::vector<Diagnostic> referenceProblems(const RecordTable& table, const Schema& schema, Progress& progress)
{
    return ReferenceChecker(table, schema).run(progress);
}

} // namespace irscope

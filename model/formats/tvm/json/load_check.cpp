#include "model/formats/tvm/json/load_check.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/problem_list.h"
#include "model/formats/tvm/json/reference_check.h"
#include "model/formats/tvm/tensor/tensor_header.h"

#include <algorithm>
#include <array>

namespace irscope {
namespace {

using Field = RecordTable::Field;
using LeafKey = RecordTable::Leaf::Key;

constexpr Release kFirstWithReprStr{0, 7};
constexpr Release kFirstNeedingDictAttrs{0, 16};

enum class LoadProblem {
    Key,
    NotString,
    Type,
    Name,
    Missing,
    Malformed,
    Dangling,
    Map,
    Tensor,
    Cycle,
    Demand,
    Arity,
    Option
};

/// What a type needs checked beyond its fields.
enum class Role { Unknown, Plain, Map, Operator, Relation, Tensor, RelayCall, NeedsDictAttrs, SplitAttrs };

/// Types that are part of a layout, which a schema does not list.
const std::map<std::string_view, Role> kClassicBuiltIns{{"", Role::Plain}, {"Array", Role::Plain}, {"Map", Role::Map}};
const std::map<std::string_view, Role> kFfiBuiltIns{
    {"None", Role::Plain},      {"int", Role::Plain},       {"float", Role::Plain},      {"bool", Role::Plain},
    {"Device", Role::Plain},    {"DataType", Role::Plain},  {"ffi.String", Role::Plain}, {"ffi.Bytes", Role::Plain},
    {"ffi.Shape", Role::Plain}, {"ffi.Array", Role::Plain}, {"ffi.List", Role::Plain},   {"ffi.Map", Role::Map},
    {"ffi.Dict", Role::Map}};
const std::map<std::string_view, Role> kRoles{{"Op", Role::Operator},
                                              {"relay.Op", Role::Operator},
                                              {"ir.Op", Role::Operator},
                                              {"EnvFunc", Role::Relation},
                                              {"ir.EnvFunc", Role::Relation},
                                              {"ffi.Tensor", Role::Tensor},
                                              {"StrMap", Role::Map},
                                              {"relay.Call", Role::RelayCall},
                                              {"IRModule", Role::NeedsDictAttrs},
                                              {"relay.Function", Role::NeedsDictAttrs},
                                              {"tir.PrimFunc", Role::NeedsDictAttrs},
                                              {"relay.attrs.SplitAttrs", Role::SplitAttrs}};

bool skip(std::string_view& text, std::string_view prefix)
{
    const bool found = text.starts_with(prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

bool skipDigits(std::string_view& text)
{
    const std::size_t before = text.size();
    while (!text.empty() && isDigit(text.front()))
        text.remove_prefix(1);
    return text.size() < before;
}

bool isDigits(std::string_view text)
{
    return skipDigits(text) && text.empty();
}

bool isInteger(std::string_view text)
{
    skip(text, "-");
    return isDigits(text);
}

/// TVM writes "nan" but does not read it.
bool isClassicFloat(std::string_view text)
{
    skip(text, "-");
    if (text == "inf")
        return true;
    const bool hasWhole = skipDigits(text);
    const bool hasFraction = skip(text, ".") && skipDigits(text);
    if (!hasWhole && !hasFraction)
        return false;
    if (skip(text, "e") || skip(text, "E"))
        return skip(text, "+") ? isDigits(text) : isInteger(text);
    return text.empty();
}

bool isClassicDtype(std::string_view text)
{
    if (text.empty() || text == "bool" || text == "handle" || text == "void")
        return true;
    const bool hasFamily = skip(text, "float") || skip(text, "int") || skip(text, "uint") || skip(text, "bfloat");
    if (!hasFamily) {
        const bool isSmallFloat = text.size() > 4 && text[0] == 'e' && isDigits(text.substr(1, 1)) && text[2] == 'm'
                                  && isDigits(text.substr(3, 1)) && text.substr(4).starts_with("_float");
        if (!isSmallFloat)
            return false;
        text.remove_prefix(std::string_view("e4m3_float").size());
    }
    skipDigits(text);
    return text.empty() || (skip(text, "x") && isDigits(text));
}

bool fitsClassic(std::string_view text, FieldKind kind)
{
    switch (kind) {
    case FieldKind::Ref:
    case FieldKind::Tensor:
        return isDigits(text);
    case FieldKind::Int:
        return isInteger(text);
    case FieldKind::Bool:
        return text == "0" || text == "1";
    case FieldKind::Float:
        return isClassicFloat(text);
    case FieldKind::Dtype:
        return isClassicDtype(text);
    case FieldKind::Text:
        break;
    }
    return true;
}

bool fitsFfi(const Field& field, FieldKind kind)
{
    if (kind == FieldKind::Text || kind == FieldKind::Dtype)
        return field.isString();
    if (field.isString())
        return false;
    if (kind == FieldKind::Bool)
        return field.text() == "true" || field.text() == "false" || isDigits(field.text());
    return kind == FieldKind::Float ? parseNumber<double>(field.text()).has_value() : fitsClassic(field.text(), kind);
}

QString kindText(FieldKind kind)
{
    static constexpr std::array kTexts{"a record index"_L1, "a whole number"_L1, "a boolean"_L1,     "a number"_L1,
                                       "a text"_L1,         "a data type"_L1,    "a tensor index"_L1};
    return kTexts[static_cast<std::size_t>(kind)];
}

class LoadChecker {
public:
    LoadChecker(const RecordTable& table, const Schema& schema, Progress& progress, SchemaOrigin origin)
        : m_table(table)
        , m_schema(schema)
        , m_progress(progress)
        , m_isRelease(origin == SchemaOrigin::Release)
        , m_wantsDamageOnly(origin == SchemaOrigin::AllReleases)
        , m_isFfi(table.header().layout == RecordTable::Layout::Ffi)
        , m_tvm(m_isRelease ? u"TVM "_s + schema.release.text() : u"TVM"_s)
        , m_problems(table)
        , m_plans(table.symbolCount())
    {
    }

    std::vector<Diagnostic> run() &&
    {
        if (m_isRelease && m_isFfi != (m_schema.release >= kFirstFfiRelease)) {
            const QString layout = m_isFfi ? u"TVM %1 and later"_s : u"releases before TVM %1"_s;
            return {{.message = u"the file has the JSON layout of %1, which %2 does not read"_s.arg(
                         layout.arg(kFirstFfiRelease.text()), m_tvm)}};
        }
        checkHeader();
        m_firstTarget.reserve(m_table.size() + 1);
        for (Index record = 0; record < m_table.size(); ++record) {
            m_progress.report(record, m_table.size());
            m_firstTarget.push_back(static_cast<Index>(m_targets.size()));
            checkRecord(record);
        }
        m_firstTarget.push_back(static_cast<Index>(m_targets.size()));
        checkTensorList();
        checkCycles();
        return std::move(m_problems).take();
    }

private:
    struct Plan {
        Role role = Role::Unknown;
        std::vector<std::pair<Symbol, const FieldSchema*>> fields;
    };

    template <typename Message>
    void error(LoadProblem problem, Index record, std::string_view subject, const Message& message)
    {
        const bool isAboutSpelling = problem == LoadProblem::Key || problem == LoadProblem::NotString
                                     || problem == LoadProblem::Type || problem == LoadProblem::Name;
        if (!m_wantsDamageOnly || !isAboutSpelling)
            m_problems.add(Severity::Error, problem, record, subject, message);
    }

    const Plan& planOf(Index record)
    {
        std::optional<Plan>& plan = m_plans[m_table.type(record)];
        if (plan)
            return *plan;
        plan.emplace();
        const std::string_view name = m_table.typeName(record);
        const auto& builtIns = m_isFfi ? kFfiBuiltIns : kClassicBuiltIns;
        const TypeSchema* type = m_schema.type(name);
        if (builtIns.contains(name))
            plan->role = builtIns.at(name);
        else if (type || m_schema.leafTypes.contains(name) || (name == "StrMap" && hasGlobalKeys()))
            plan->role = kRoles.contains(name) ? kRoles.at(name) : Role::Plain;
        for (const FieldSchema& field : type ? std::span(type->fields) : std::span<const FieldSchema>())
            plan->fields.emplace_back(m_table.findSymbol(field.name), &field);
        return *plan;
    }

    bool hasGlobalKeys() const { return m_schema.release < kFirstWithReprStr; }

    void checkHeader()
    {
        const RecordTable::Header& header = m_table.header();
        if (header.firstForeignEscape && !m_isFfi) {
            error(LoadProblem::Key, kNone, "\\", [&] {
                return uR"(at byte %1 a string has an escape other than \r \n \t \" and \\, which %2 does not read)"_s
                    .arg(*header.firstForeignEscape)
                    .arg(m_tvm);
            });
        }
        for (const RecordTable::ForeignMember& member : header.foreignMembers)
            reportKey(kNone, member.key);
        if (header.root >= m_table.size())
            error(LoadProblem::Dangling, kNone, {}, [&] { return u"the root points outside "_s + tableText(); });
    }

    QString tableText() const { return u"the table of "_s + counted(m_table.size(), u"record"_s); }

    /// The FFI reader passes over keys that it does not know.
    void reportKey(Index record, std::string_view key)
    {
        if (m_wantsDamageOnly)
            return;
        m_problems.add(m_isFfi ? Severity::Warning : Severity::Error, LoadProblem::Key, record, key, [&] {
            return u"%1 does not know the %2 %3"_s.arg(m_tvm, record == kNone ? u"top-level key"_s : u"key"_s,
                                                       excerpt(key));
        });
    }

    void checkRecord(Index record)
    {
        checkKeys(record);
        for (const Index item : m_table.items(record)) {
            if (item < m_table.size())
                m_targets.push_back(item);
            else
                error(LoadProblem::Dangling, record, {},
                      [&] { return u"an item of data points outside "_s + tableText(); });
        }
        const Plan& plan = planOf(record);
        for (const auto& [name, field] : plan.fields)
            checkField(record, m_table.field(record, name), *field);
        checkRole(record, plan.role);
    }

    void checkKeys(Index record)
    {
        for (const RecordTable::ForeignMember& member : m_table.foreignMembers(record))
            reportKey(record, member.key);
        if (m_isFfi)
            return;
        const RecordTable::Leaf* leaf = m_table.leaf(record);
        if (leaf && m_isRelease && (leaf->key == LeafKey::GlobalKey) != hasGlobalKeys()) {
            const bool isEncoded = leaf->key == LeafKey::ReprB64;
            reportKey(record, hasGlobalKeys() ? (isEncoded ? "repr_b64" : "repr_str") : "global_key");
        }
        for (const Field& field : m_table.fields(record)) {
            if (field.isString())
                continue;
            const std::string_view name = m_table.nameOf(field.name());
            error(LoadProblem::NotString, record, name,
                  [&] { return u"field %1 must be written as a JSON string"_s.arg(excerpt(name)); });
        }
    }

    void checkField(Index record, const Field* field, const FieldSchema& expected)
    {
        const auto report = [&](LoadProblem problem, const auto& cause) {
            error(problem, record, expected.name,
                  [&] { return u"field %1 %2"_s.arg(excerpt(expected.name), cause()); });
        };
        if (!field && m_isFfi && expected.hasDefault)
            return;
        if (!field)
            return report(LoadProblem::Missing, [] { return u"is missing"_s; });
        const std::string_view text = field->text();
        if (m_wantsDamageOnly && expected.kind == FieldKind::Float && parseNumber<double>(text))
            return; // TVM writes "nan", although it does not read it
        if (expected.kind == FieldKind::Ref && field->isString() != m_isFfi) {
            if (const Index target = m_table.reference(field); target != kNone)
                return m_targets.push_back(target);
        }
        if (!m_isRelease && (text == "null" || (expected.kind == FieldKind::Dtype && !isInteger(text))))
            return; // 0.21 spells null so, and releases keep adding data types
        if (!(m_isFfi ? fitsFfi(*field, expected.kind) : fitsClassic(text, expected.kind))) {
            report(LoadProblem::Malformed, [&] {
                return u"is \"%1\", which %2 does not read as %3"_s.arg(excerpt(text), m_tvm, kindText(expected.kind));
            });
        } else if (expected.kind == FieldKind::Ref && m_table.reference(field) == kNone) {
            report(LoadProblem::Dangling,
                   [&] { return u"points to %1, outside %2"_s.arg(excerpt(text), tableText()); });
        } else if (expected.kind == FieldKind::Tensor) {
            const std::size_t count = m_table.header().tensors.size();
            const Index tensor = parseNumber<Index>(text).value_or(kNone);
            if (tensor < count)
                m_tensorHolders.try_emplace(tensor, record);
            else
                report(LoadProblem::Dangling, [&] {
                    return u"points to tensor %1, but the file has %2"_s.arg(excerpt(text),
                                                                             counted(count, u"tensor"_s));
                });
        }
    }

    void checkRole(Index record, Role role)
    {
        switch (role) {
        case Role::Unknown:
            if (!reportBuildOption(record, u"type"_s, m_table.typeName(record)))
                error(LoadProblem::Type, record, {}, [&] { return u"%1 does not have this type"_s.arg(m_tvm); });
            return;
        case Role::Map:
            return checkMap(record);
        case Role::Operator:
            return checkName(record, u"operator"_s, hasOperator(nameIn(record)));
        case Role::Relation:
            return checkName(record, u"function"_s, hasFunction(nameIn(record)));
        case Role::Tensor:
            return checkTensor(m_table.leaf(record) ? m_table.leaf(record)->text : "", record, kNone);
        case Role::RelayCall:
            return checkArity(record);
        case Role::NeedsDictAttrs:
            return checkDictAttrs(record);
        case Role::SplitAttrs:
            return checkSplit(record);
        case Role::Plain:
            break;
        }
    }

    std::string_view nameIn(Index record) const
    {
        const RecordTable::Leaf* leaf = m_table.leaf(record);
        return leaf && leaf->key != LeafKey::ReprB64 ? leaf->text : "";
    }

    /// The schema of 0.25 lists Relax's operators only, and not TIR's.
    bool hasOperator(std::string_view name) const
    {
        return m_schema.op(name) || (m_isFfi && name.starts_with("tirx.") && !m_schema.op("tirx.exp"));
    }

    /// A schema lists Relay's type relations, and not the functions that derive a Relax call's type.
    bool hasFunction(std::string_view name) const
    {
        return m_schema.typeRelations.contains(name)
               || (name.starts_with("tvm.relax.struct_info.") && m_schema.type("relax.FuncStructInfo"))
               || (name.starts_with("tvm.relax.type.") && m_schema.type("relax.FuncType"));
    }

    /// Whether some builds of the release have the name.
    bool reportBuildOption(Index record, const QString& noun, std::string_view name)
    {
        const QString option = buildOptionFor(name, m_schema.release);
        if (!option.isEmpty())
            m_problems.add(Severity::Warning, LoadProblem::Option, record, name, [&] {
                return u"only builds of %1 with %2 have the %3 %4"_s.arg(m_tvm, option, noun, excerpt(name));
            });
        return !option.isEmpty();
    }

    void checkName(Index record, const QString& noun, bool isKnown)
    {
        const std::string_view name = nameIn(record);
        if (isKnown || reportBuildOption(record, noun, name))
            return;
        error(LoadProblem::Name, record, name, [&] {
            return name.empty() ? u"the %1 has no name"_s.arg(noun)
                                : u"%1 does not have the %2 %3"_s.arg(m_tvm, noun, excerpt(name));
        });
    }

    void checkMap(Index record)
    {
        const std::size_t items = m_table.items(record).size();
        const auto* keys = m_table.keys(record);
        if (keys ? keys->size() != items : items % 2 != 0)
            m_problems.add(Severity::Warning, LoadProblem::Map, record, {},
                           [] { return u"the map's keys and values do not pair up"_s; });
    }

    void checkArity(Index call)
    {
        const Index callee = m_table.reference(call, m_op);
        const Index arguments = m_table.reference(call, m_args);
        if (callee == kNone || arguments == kNone || planOf(callee).role != Role::Operator)
            return;
        const auto [cached, isNew] = m_operators.try_emplace(callee);
        if (isNew)
            cached->second = m_schema.op(nameIn(callee));
        const OperatorSchema* op = cached->second;
        const auto given = static_cast<qint64>(m_table.items(arguments).size());
        if (!op || op->inputCount < 0 || op->inputCount == given)
            return;
        error(LoadProblem::Arity, call, nameIn(callee), [&] {
            return u"%1 takes %2 in %3, but has %4"_s.arg(
                excerpt(nameIn(callee)), counted(op->inputCount, u"argument"_s), m_tvm, QString::number(given));
        });
    }

    void checkDictAttrs(Index record)
    {
        if (!m_isRelease || m_schema.release < kFirstNeedingDictAttrs)
            return;
        const Index attrs = m_table.reference(record, "attrs");
        if (attrs != kNone && m_table.typeName(attrs) != "DictAttrs")
            error(LoadProblem::Demand, record, {}, [&] {
                return u"field attrs must be a DictAttrs, even an empty one, for %1 to compile it"_s.arg(m_tvm);
            });
    }

    void checkSplit(Index record)
    {
        static constexpr std::string_view kBox = "runtime.BoxInt";
        const Index value = m_table.reference(record, "indices_or_sections");
        if (!m_isRelease || value == kNone || !m_schema.leafTypes.contains(kBox))
            return;
        const auto numbers = m_table.typeName(value) == "Array" ? m_table.items(value) : std::span(&value, 1);
        if (std::ranges::any_of(numbers, [&](Index number) { return m_table.typeName(number) != kBox; }))
            error(LoadProblem::Demand, record, {},
                  [&] { return u"%1 takes only runtime.BoxInt in field indices_or_sections"_s.arg(m_tvm); });
    }

    void checkTensorList()
    {
        const std::vector<std::string_view>& tensors = m_table.header().tensors;
        for (Index tensor = 0; tensor < tensors.size(); ++tensor) {
            m_progress.poll();
            const auto holder = m_tensorHolders.find(tensor);
            checkTensor(tensors[tensor], holder == m_tensorHolders.end() ? kNone : holder->second, tensor);
        }
    }

    void checkTensor(std::string_view stored, Index record, Index position)
    {
        QString problem;
        try {
            const TvmTensor read = readTvmTensor(stored, Tensor::Encoding::Base64, nullptr);
            problem = read.problem;
            if (m_isRelease && m_schema.release >= kLatestRelease && read.provenCodes == TypeCodes::EarlyTvm)
                problem = u"the tensor has an earlier release's code for %1"_s.arg(read.tensor.dtype);
        } catch (const Failure& failure) {
            problem = failure.diagnostic().message;
        }
        if (!problem.isEmpty())
            error(LoadProblem::Tensor, record, {},
                  [&] { return position == kNone ? problem : u"in b64ndarrays[%1], "_s.arg(position) + problem; });
    }

    void checkCycles()
    {
        enum class State : std::uint8_t { New, Open, Done };
        std::vector<State> states(m_table.size());
        std::vector<std::pair<Index, Index>> path; // a record, and its next target
        const auto open = [&](Index record) {
            states[record] = State::Open;
            path.emplace_back(record, m_firstTarget[record]);
        };
        for (Index start = 0; start < m_table.size(); ++start) {
            if (states[start] == State::New)
                open(start);
            while (!path.empty()) {
                m_progress.poll();
                const Index record = path.back().first;
                const Index position = path.back().second++;
                if (position == m_firstTarget[record + 1]) {
                    states[record] = State::Done;
                    path.pop_back();
                } else if (const Index target = m_targets[position]; states[target] == State::New) {
                    open(target);
                } else if (states[target] == State::Open) {
                    error(LoadProblem::Cycle, record, {},
                          [&] { return u"its reference to %1 closes a cycle"_s.arg(m_table.place(target)); });
                }
            }
        }
    }

    const RecordTable& m_table;
    const Schema& m_schema;
    Progress& m_progress;
    bool m_isRelease;
    bool m_wantsDamageOnly;
    bool m_isFfi;
    QString m_tvm;
    ProblemList m_problems;
    Symbol m_op = m_table.findSymbol("op");
    Symbol m_args = m_table.findSymbol("args");
    std::vector<std::optional<Plan>> m_plans;
    std::unordered_map<Index, const OperatorSchema*> m_operators;
    std::unordered_map<Index, Index> m_tensorHolders;
    std::vector<Index> m_firstTarget;
    std::vector<Index> m_targets;
};

} // namespace

std::vector<Diagnostic> loadProblems(const RecordTable& table, const Schema& schema, Progress& progress,
                                     SchemaOrigin origin)
{
    progress.beginStage(u"Checking"_s);
    std::vector<Diagnostic> rows = LoadChecker(table, schema, progress, origin).run();
    if (origin == SchemaOrigin::Release && !schema.bases.empty() && !firstError(rows))
        std::ranges::move(referenceProblems(table, schema, progress), std::back_inserter(rows));
    return rows;
}

} // namespace irscope

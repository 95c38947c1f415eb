#include "model/formats/tvm/json/file_schema.h"

#include "model/core/text.h"

#include <algorithm>
#include <array>

namespace irscope {
namespace {

using Field = RecordTable::Field;

constexpr std::array<std::string_view, 7> kAlwaysIndices{
    "span", "struct_info_", "ty", "attrs", "_checked_type_", "virtual_device_", "type_annotation"};

/// What all values of one field of one type show.
struct Evidence {
    Index values = 0; ///< those that are not null
    Index integers = 0;
    Index numbers = 0;
    Index booleans = 0;
    Index possibleIndices = 0;
    Index stringTargets = 0;
    Index numberTargets = 0;
    Index tensorTargets = 0;
    bool adoptsOrphan = false;
};

/// Whether a release may have held the declared object as a plain number.
bool isBoxedNumber(const FieldSchema& field)
{
    const auto mentions = [&](std::string_view word) { return field.declared.find(word) != std::string::npos; };
    return !mentions("Array") && !mentions("Map") && (mentions("Integer") || mentions("IntImm") || mentions("int"));
}

} // namespace

Provenance Provenance::of(const RecordTable& table)
{
    const std::string_view stamp = table.stamp().value_or("");
    const bool isFfi = table.header().layout == RecordTable::Layout::Ffi;
    const auto hasOtherLayout = [&](Release known) { return (known >= kFirstFfiRelease) != isFfi; };
    Provenance found{.release = Release::parse(stamp),
                     .isDevelopment = stamp.find("dev") != std::string_view::npos,
                     .byDistance = knownReleases()};
    const Release near = found.release.value_or(knownReleases().back());
    std::ranges::sort(found.byDistance, {}, [&](Release known) {
        const qint64 distance =
            std::abs((qint64(known.majorNumber) - near.majorNumber) * 1000 + known.minorNumber - near.minorNumber);
        return std::tuple(hasOtherLayout(known), distance, known.minorNumber);
    });
    if (!found.release || hasOtherLayout(near) || !schemaOf(near))
        return found;
    found.schemas.push_back(schemaOf(near));
    if (const Schema* before = found.isDevelopment ? schemaOf({near.majorNumber, near.minorNumber - 1}) : nullptr)
        found.schemas.push_back(before);
    return found;
}

class FileSchema::Inference {
public:
    Inference(FileSchema& result, const RecordTable& table, const Vocabulary& vocabulary)
        : m_result(result)
        , m_table(table)
        , m_vocabulary(vocabulary)
        , m_isFfi(table.header().layout == RecordTable::Layout::Ffi)
        , m_isMixed(!m_isFfi && table.findSymbol("ffi.Array") != kNone)
        , m_hasDoubts(table.symbolCount())
    {
    }

    void run()
    {
        collectFields();
        for (Symbol type = 0; type < m_table.symbolCount(); ++type) {
            if (m_result.m_types[type].recordCount)
                declare(type);
        }
        if (m_evidence.empty())
            return;
        weighValues();
        m_isFfi ? adoptChildrenFirst() : adoptParentsFirst();
        for (Symbol type = 0; type < m_table.symbolCount(); ++type) {
            for (FieldFacts& field : m_result.m_types[type].fields) {
                if (const Evidence* evidence = evidenceOf(type, field.name))
                    field.kind = decide(field, *evidence);
            }
        }
    }

private:
    void collectFields()
    {
        for (Index record = 0; record < m_table.size(); ++record) {
            TypeFacts& type = m_result.m_types[m_table.type(record)];
            if (type.recordCount++ == 0)
                type.firstRecord = record;
            else if (std::ranges::equal(m_table.fields(record), m_table.fields(type.firstRecord), {}, &Field::name,
                                        &Field::name))
                continue;
            for (const Field& field : m_table.fields(record)) {
                if (m_result.m_slots.try_emplace(key(m_table.type(record), field.name())).second)
                    type.fields.push_back({field.name()});
            }
        }
    }

    /// The key under which the schema has the type, or null.
    const std::string* spellingIn(const Schema& schema, Symbol type)
    {
        const std::string_view spelt = m_table.nameOf(type);
        if (const auto found = schema.types.find(spelt); found != schema.types.end())
            return &found->first;
        if (const auto found = schema.leafTypes.find(spelt); found != schema.leafTypes.end())
            return &*found;
        if (!m_result.m_provenance.schemas.empty())
            return nullptr;
        auto& byCommonName = m_byCommonName[&schema];
        if (byCommonName.empty()) {
            for (const auto& [name, fields] : schema.types)
                byCommonName[commonTypeName(name)] = &name;
            for (const std::string& name : schema.leafTypes)
                byCommonName[commonTypeName(name)] = &name;
        }
        const auto found = byCommonName.find(m_vocabulary.typeName(type));
        return found == byCommonName.end() ? nullptr : found->second;
    }

    void declare(Symbol type)
    {
        TypeFacts& facts = m_result.m_types[type];
        const Form form = m_vocabulary.form(type);
        const bool isContainer = form == Form::Null || form == Form::Array || form == Form::Map;
        const bool isScalar = (m_isFfi || m_isMixed) && facts.fields.size() <= 2
                              && (form == Form::String || form == Form::Number || form == Form::Leaf);
        for (const Release release : m_result.m_provenance.byDistance) {
            if (isContainer || facts.source || (isScalar && facts.fields.empty()))
                break;
            if (const std::string* name = spellingIn(*schemaOf(release), type)) {
                facts.source = schemaOf(release);
                facts.declared = facts.source->type(*name);
            }
        }
        m_result.m_isForeign[type] = !facts.source && !isContainer && !isScalar;

        for (FieldFacts& field : facts.fields) {
            field.declared = facts.declared ? facts.declared->field(m_table.nameOf(field.name)) : nullptr;
            field.kind = field.declared ? field.declared->kind : FieldKind::Text;
            if (!isScalar || facts.declared)
                doubtUnlessSettled(type, field);
        }
        // Declarations lie in one array, so their addresses are their order.
        std::ranges::stable_sort(facts.fields, {}, [&](const FieldFacts& field) {
            return field.declared ? field.declared - facts.declared->fields.data() : PTRDIFF_MAX;
        });
        for (Index slot = 0; slot < facts.fields.size(); ++slot)
            m_result.m_slots[key(type, facts.fields[slot].name)] = slot;
    }

    void doubtUnlessSettled(Symbol type, const FieldFacts& field)
    {
        const Provenance& provenance = m_result.m_provenance;
        const auto agrees = [&](const Schema* schema) {
            const TypeSchema* fields = schema->type(m_table.nameOf(type));
            const FieldSchema* declared = fields ? fields->field(m_table.nameOf(field.name)) : nullptr;
            // A release without string records cannot have written a file that has them.
            const bool belied = !m_isFfi && m_hasStrings && !schema->leafTypes.contains("runtime.String");
            return declared && declared->kind == field.kind && !belied;
        };
        if (provenance.schemas.empty() || !std::ranges::all_of(provenance.schemas, agrees)) {
            m_evidence.try_emplace(key(type, field.name));
            m_hasDoubts[type] = true;
        }
    }

    Evidence* evidenceOf(Symbol type, Symbol name)
    {
        const auto found = m_hasDoubts[type] ? m_evidence.find(key(type, name)) : m_evidence.end();
        return found == m_evidence.end() ? nullptr : &found->second;
    }

    void weighValues()
    {
        for (Index record = 0; record < m_table.size(); ++record) {
            for (const Field& field : m_table.fields(record)) {
                if (Evidence* evidence = evidenceOf(m_table.type(record), field.name()))
                    collectEvidence(record, field, *evidence);
            }
        }
    }

    void collectEvidence(Index record, const Field& field, Evidence& evidence) const
    {
        const std::string_view text = field.text();
        if (text == "null" && (m_isMixed || !field.isString()))
            return;
        ++evidence.values;
        if (m_isFfi && field.isString())
            return;
        evidence.booleans += m_isFfi && (text == "true" || text == "false");
        const bool isInteger = parseNumber<std::int64_t>(text).has_value();
        evidence.integers += isInteger;
        evidence.numbers += isInteger || parseNumber<double>(text).has_value();
        const Index target = m_table.reference(&field);
        if (target == kNone || (m_isFfi && target >= record))
            return;
        const Form form = m_vocabulary.form(m_table.type(target));
        ++evidence.possibleIndices;
        evidence.stringTargets += form == Form::String;
        evidence.numberTargets += form == Form::Number;
        evidence.tensorTargets += form == Form::NDArray;
    }

    static bool mayBeIndex(const Evidence& evidence) { return evidence.possibleIndices == evidence.values; }

    /// Each record but the root is written for the first holder that needs it, just before that holder.
    void adoptChildrenFirst()
    {
        std::vector<Index> orphans;
        std::vector<std::pair<Index, Evidence*>> claims;
        for (Index record = 0; record < m_table.size(); ++record) {
            claims.clear();
            for (const Index item : m_table.items(record))
                claims.emplace_back(item, nullptr);
            for (const Field& field : m_table.fields(record)) {
                Evidence* evidence = evidenceOf(m_table.type(record), field.name());
                if (evidence ? mayBeIndex(*evidence) : isDeclaredIndex(record, field))
                    claims.emplace_back(m_table.reference(&field), evidence);
            }
            std::ranges::sort(claims);
            for (; !orphans.empty(); orphans.pop_back()) {
                const auto claimed = &std::pair<Index, Evidence*>::first;
                const std::span matches(std::ranges::lower_bound(claims, orphans.back(), {}, claimed),
                                        std::ranges::upper_bound(claims, orphans.back(), {}, claimed));
                if (matches.empty())
                    break;
                if (matches.size() == 1 && matches.front().second)
                    matches.front().second->adoptsOrphan = true;
            }
            orphans.push_back(record);
        }
    }

    bool isDeclaredIndex(Index record, const Field& field) const
    {
        return m_result.field(m_table.type(record), field.name()).kind == FieldKind::Ref;
    }

    bool isBoxedText(Index record, const Field& field, const Evidence& evidence) const
    {
        return evidence.stringTargets == evidence.values && m_result.field(m_table.type(record), field.name()).declared;
    }

    /// A record follows its first holder, so one that no known reference holds shows an unknown one.
    void adoptParentsFirst()
    {
        std::vector<bool> isHeld(m_table.size());
        const auto hold = [&](Index target) {
            if (target < m_table.size())
                isHeld[target] = true;
        };
        hold(m_table.header().root);
        std::vector<std::pair<Index, Evidence*>> claims;
        for (Index record = 0; record < m_table.size(); ++record) {
            std::ranges::for_each(m_table.items(record), hold);
            for (const Field& field : m_table.fields(record)) {
                const Index target = m_table.reference(&field);
                if (target == kNone || target <= record)
                    continue;
                Evidence* evidence = evidenceOf(m_table.type(record), field.name());
                if (isDeclaredIndex(record, field) || (evidence && isBoxedText(record, field, *evidence)))
                    hold(target);
                else if (evidence)
                    claims.emplace_back(target, evidence);
            }
        }
        for (const auto& [target, evidence] : claims)
            evidence->adoptsOrphan |= !isHeld[target];
    }

    FieldKind decide(FieldFacts& field, const Evidence& evidence) const
    {
        if (evidence.values == 0)
            return field.kind;
        const bool isDeclaredRef = field.declared && field.kind == FieldKind::Ref;
        if (isDeclaredRef && 2 * evidence.integers > evidence.values) {
            const bool wasUnboxed = isBoxedNumber(*field.declared) && (m_isFfi || m_isMixed) && !evidence.adoptsOrphan
                                    && evidence.numberTargets == 0 && (m_isMixed || !mayBeIndex(evidence));
            return wasUnboxed ? FieldKind::Int : FieldKind::Ref;
        }
        if (evidence.integers < evidence.values)
            return field.declared && !isDeclaredRef ? field.kind : literalKind(evidence);
        if (mayBeIndex(evidence) && showsIndex(field, evidence))
            return FieldKind::Ref;
        if (field.declared)
            return field.kind;
        field.isCertain = !mayBeIndex(evidence);
        return FieldKind::Int;
    }

    bool showsIndex(const FieldFacts& field, const Evidence& evidence) const
    {
        if (field.declared && field.kind == FieldKind::Tensor)
            return evidence.tensorTargets == evidence.values;
        if (field.declared && (field.kind == FieldKind::Text || field.kind == FieldKind::Dtype))
            return m_isFfi || evidence.stringTargets == evidence.values;
        if (field.declared && !m_isFfi)
            return evidence.adoptsOrphan && evidence.numberTargets > 0;
        return evidence.adoptsOrphan
               || std::ranges::find(kAlwaysIndices, m_table.nameOf(field.name)) != kAlwaysIndices.end();
    }

    static FieldKind literalKind(const Evidence& evidence)
    {
        if (evidence.booleans == evidence.values)
            return FieldKind::Bool;
        return evidence.numbers == evidence.values ? FieldKind::Float : FieldKind::Text;
    }

    FileSchema& m_result;
    const RecordTable& m_table;
    const Vocabulary& m_vocabulary;
    bool m_isFfi;
    bool m_isMixed; ///< 0.21: the classic layout with the names of the later one
    bool m_hasStrings = m_table.findSymbol("runtime.String") != kNone;
    std::vector<bool> m_hasDoubts;
    std::unordered_map<std::uint64_t, Evidence> m_evidence;
    std::map<const Schema*, std::map<std::string, const std::string*, std::less<>>> m_byCommonName;
};

FileSchema::FileSchema(const RecordTable& table, const Vocabulary& vocabulary)
    : m_provenance(Provenance::of(table))
    , m_types(table.symbolCount())
    , m_isForeign(table.symbolCount())
{
    Inference(*this, table, vocabulary).run();
}

} // namespace irscope

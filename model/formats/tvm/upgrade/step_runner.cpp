#include "model/formats/tvm/upgrade/step_runner.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/rule_interpreter.h"

#include <algorithm>
#include <array>

namespace irscope::upgrade {
namespace {

const QString kBoxed = u"This text is now a string record of its own, which the field refers to."_s;
const QString kUnboxed = u"This text now stands in the field itself."_s;
const QString kDefaulted = u"This release added the field, and refuses a file without it. It gets TVM's default."_s;
const QString kUnused =
    u"Nothing in the program refers to this record, and this release would refuse the file for it."_s;

using Records = std::span<const Index>;

class StepRunner {
public:
    StepRunner(const Step& step, const Origin& origin, const RecordTable& source, RecordEditor& editor,
               Progress& progress)
        : m_step(step)
        , m_origin(origin)
        , m_source(source)
        , m_editor(editor)
        , m_table(editor.table())
        , m_progress(progress)
        , m_interpreter(editor)
        , m_before(*schemaOf(step.from))
        , m_after(*schemaOf(step.to))
    {
    }

    void run()
    {
        m_editor.beginStep(m_step);
        // First the forms, so that every rule reads a field as the later release does.
        forEachType([&](Symbol type, Records records) {
            convertTexts(type, records);
            applyRules(type, records, &Rule::renamesType);
        });
        applyCallRules();
        forEachType([&](Symbol type, Records records) {
            if (isReadAsItIs(type))
                return;
            applyRules(type, records, [](const Rule& rule) { return !rule.renamesType() && !boxesText(rule); });
            completeFields(type, records);
            refuseWhatIsGone(type, records);
        });
    }

private:
    static bool boxesText(const Rule& rule) { return rule.startsWith(Action::Kind::Box) && rule.since.empty(); }

    /// Most records are of these types, and a table that is only read needs none of the fields that they gain.
    bool isReadAsItIs(Symbol type) const
    {
        static constexpr std::array<std::string_view, 4> kTypes{"IntImm", "relay.TensorType", "relay.Var",
                                                                "relay.Call"};
        return m_editor.refusals && m_origin.ageAt(m_step) == Age::Older
               && std::ranges::count(kTypes, m_table.nameOf(type)) > 0;
    }

    /// By name, so that new records come in one order however the table numbers its symbols.
    template <typename Visit>
    void forEachType(const Visit& visit)
    {
        const auto& lists = m_editor.recordsByType();
        std::vector<Symbol> types;
        for (Symbol type = 0; type < lists.size(); ++type) {
            if (!lists[type].empty())
                types.push_back(type);
        }
        std::ranges::sort(types, {}, [&](Symbol type) { return m_table.nameOf(type); });
        for (const Symbol type : types)
            visit(type, lists[type]);
    }

    template <typename Visit>
    void forEachRecord(Records records, const Visit& visit)
    {
        for (const Index record : records) {
            m_progress.poll();
            if (m_table.typeName(record).empty())
                continue;
            m_editor.workFor(record);
            try {
                visit(record);
            } catch (const Refusal& refusal) {
                if (m_editor.refusals) {
                    m_editor.refusals->insert(record, refusal.reason);
                    continue;
                }
                if (mayBeReachable(record))
                    throw;
                m_editor.log().explain(kUnused);
                m_editor.erase(record);
            }
        }
    }

    /// Whether the file's own release is past this step and has undone what it did to the field.
    bool isOvertaken(Symbol type, std::string_view field) const
    {
        const TypeSchema* after = m_editor.versionsOf(type).after;
        if (!after || m_step.to >= m_origin.latest)
            return false;
        const Schema& own = *schemaOf(m_origin.latest);
        const TypeSchema* ownType = own.type(m_table.nameOf(type));
        return ownType ? (ownType->field(field) != nullptr) != (after->field(field) != nullptr)
                       : own.leafTypes.contains(m_table.nameOf(type));
    }

    void convertTexts(Symbol type, Records records)
    {
        const auto [before, after] = m_editor.versionsOf(type);
        if (!after || before == after)
            return;
        for (const FieldSchema& field : after->fields) {
            const FieldSchema* old = before ? before->field(field.name) : nullptr;
            if (old && old->kind == FieldKind::Text && field.kind == FieldKind::Ref)
                boxTexts(records, m_table.intern(field.name), kBoxed);
            if (old && old->kind == FieldKind::Ref && field.kind == FieldKind::Text)
                unboxTexts(records, m_table.intern(field.name));
        }
        for (const Rule& rule : m_step.rules) {
            if (boxesText(rule) && rule.coversType(m_step.newTypeName(m_table.nameOf(type))))
                boxTexts(records, m_editor.symbol(rule.actions.front().path.field), rule.why);
        }
    }

    /// A name such as "5" looks like an index. But one TVM wrote the whole file, so all records of a type decide.
    bool holdsReferences(Records records, Symbol field) const
    {
        bool someAreStrings = false;
        bool someAreWords = false;
        bool someAreStrangers = false;
        for (const Index record : records) {
            const auto* value = m_table.field(record, field);
            const Index target = m_table.reference(value);
            if (target < m_firstNewRecord && m_table.typeName(target) == "runtime.String")
                someAreStrings = true;
            else if (value && target != 0)
                (parseNumber<Index>(value->text()) ? someAreStrangers : someAreWords) = true;
        }
        if (m_origin.ageAt(m_step) != Age::Newer)
            return someAreStrings && !someAreWords && !someAreStrangers;
        // Under a later stamp, one damaged field must not turn the indices of all into texts.
        return someAreStrings || !(someAreWords || (someAreStrangers && m_origin.isGiven));
    }

    void boxTexts(Records records, Symbol field, const QString& reason)
    {
        if (holdsReferences(records, field))
            return;
        m_editor.log().explain(reason);
        Cell text;
        Cell boxed;
        forEachRecord(records, [&](Index record) {
            const auto* value = m_table.field(record, field);
            if (!value)
                return;
            if (Cell::literal(value->text()) != text) {
                text = Cell::literal(value->text());
                boxed = m_editor.referenceTo(m_editor.appendString(text.text));
            }
            m_editor.replace(record, field, text, boxed);
        });
    }

    void unboxTexts(Records records, Symbol field)
    {
        m_editor.log().explain(kUnboxed);
        forEachRecord(records, [&](Index record) {
            const Index string = m_table.reference(record, field);
            if (m_table.typeName(string) == "runtime.String") {
                m_editor.replace(record, field, m_editor.referenceTo(string),
                                 Cell::literal(m_table.keep(m_table.leafText(string))));
            }
        });
    }

    template <typename Filter>
    void applyRules(Symbol type, Records records, const Filter& isDue)
    {
        for (const Rule& rule : m_step.rules) {
            if (std::invoke(isDue, rule) && rule.coversType(m_table.nameOf(type)))
                applyRule(rule, actionsFor(rule, type), records);
        }
    }

    /// A field is filled in only where the type has it, so one rule can cover many types.
    std::vector<const Action*> actionsFor(const Rule& rule, Symbol type) const
    {
        const TypeSchema* after = m_editor.versionsOf(type).after;
        std::vector<const Action*> actions;
        for (const Action& action : rule.actions) {
            const std::string& field = action.path.field.text;
            const bool isOwnField = !action.path.via;
            const bool isUnwanted = action.kind == Action::Kind::Fill && isOwnField && !(after && after->field(field));
            if (!isUnwanted && !(isOwnField && isOvertaken(type, field)))
                actions.push_back(&action);
        }
        return actions;
    }

    void applyCallRules()
    {
        if (std::ranges::all_of(m_step.rules, [](const Rule& rule) { return rule.calls.empty(); }))
            return;
        const Symbol callType = m_table.intern("relay.Call");
        const Symbol operatorType = m_table.intern("Op");
        const Symbol calleeField = m_table.intern("op");
        const auto& lists = m_editor.recordsByType();
        for (const Rule& rule : m_step.rules) {
            std::vector<Index> operators;
            std::ranges::copy_if(rule.calls.empty() ? Records() : Records(lists[operatorType]),
                                 std::back_inserter(operators),
                                 [&](Index op) { return std::ranges::count(rule.calls, m_table.leafText(op)) > 0; });
            if (operators.empty())
                continue;
            std::vector<Index> calls;
            std::ranges::copy_if(lists[callType], std::back_inserter(calls), [&](Index call) {
                return std::ranges::binary_search(operators, m_table.reference(call, calleeField));
            });
            applyRule(rule, actionsFor(rule, callType), calls);
        }
    }

    void applyRule(const Rule& rule, const std::vector<const Action*>& actions, Records records)
    {
        const Age stampAge = m_origin.ageAt(m_step);
        if ((rule.outcome == Rule::Outcome::Change && actions.empty())
            || (rule.isForEarlierStamps && stampAge != Age::Older) || (rule.repeats && stampAge == Age::Newer))
            return;
        std::optional<Age> age = rule.since.empty() ? std::optional(Age::Older) : std::nullopt;
        bool hasWarned = false;
        forEachRecord(records, [&](Index record) {
            const auto holds = [&](const Condition& condition) { return m_interpreter.holds(condition, record); };
            if (age == Age::Newer || hasWarned || !std::ranges::all_of(rule.conditions, holds))
                return;
            if (!age) {
                age = ageAt(rule, records);
                if (stampAge == Age::Older && !rule.startsWith(Action::Kind::Box))
                    doubtOrigin(rule, records, record);
            }
            if (age == Age::Unknown)
                throw Refusal(record, originQuestion(rule), true);
            if (age == Age::Newer)
                return;
            if (rule.outcome == Rule::Outcome::Refuse)
                throw Refusal(record, rule.why);
            if (rule.outcome == Rule::Outcome::Warn) {
                m_editor.remark(Severity::Warning, record, rule.why.chopped(1));
                hasWarned = true;
            }
            m_editor.log().explain(rule.why, rule.keepsMeaning);
            for (const Action* action : actions)
                m_interpreter.perform(*action, record);
        });
    }

    Age ageAt(const Rule& rule, Records records)
    {
        const Age byStamp = m_origin.ageAt(m_step);
        // A number left where a reference belongs points to a stranger, so there the records outvote the stamp.
        const bool changesForm = rule.startsWith(Action::Kind::Box);
        if (byStamp == Age::Older || (byStamp == Age::Newer && !changesForm))
            return byStamp;
        Age age = rule.evidence ? rule.evidence(m_editor, records) : Age::Unknown;
        if (age == Age::Unknown)
            age = period().ageAt(rule.since);
        return age == Age::Unknown ? byStamp : age;
    }

    const Period& period() { return m_period ? *m_period : m_period.emplace(m_source); }

    /// A stamp or a --from that is too old would have the change made twice.
    void doubtOrigin(const Rule& rule, Records records, Index record)
    {
        const Age shown = rule.evidence ? rule.evidence(m_editor, records) : Age::Unknown;
        const QString claim = u"although %1 %2; --from %3 takes it for the newer file"_s.arg(
            m_origin.isGiven ? u"--from says"_s : u"its stamp says"_s, m_origin.nominal.text(), m_step.to.text());
        if (shown == Age::Newer)
            throw Refusal(record, u"%1 The file has that change already, %2."_s.arg(rule.why, claim), true);
        if (shown == Age::Unknown && period().ageAt(rule.since) == Age::Newer) {
            m_editor.remark(Severity::Warning, record,
                            u"%1 Other records date the file after that change, %2"_s.arg(rule.why, claim));
        }
    }

    QString originQuestion(const Rule& rule) const
    {
        return u"%1 Neither the stamp nor the records tell whether the file was written before that change, which "
               "TVM made on %2. Say --from %3, or the earlier release that wrote it, if it was, and --from %4 if it "
               "was not."_s.arg(rule.why, printable(rule.since), m_step.from.text(), m_step.to.text());
    }

    void completeFields(Symbol type, Records records)
    {
        const auto [before, after] = m_editor.versionsOf(type);
        // A type that is new in this release may have gained fields on its way there.
        if (!after || before == after || (!before && m_origin.ageAt(m_step) == Age::Newer))
            return;
        for (const FieldSchema& field : after->fields) {
            if ((!before || !before->field(field.name)) && !isOvertaken(type, field.name))
                fillDefaults(records, field);
        }
        for (const FieldSchema& field : before ? std::span(before->fields) : std::span<const FieldSchema>()) {
            if (after->field(field.name) || isOvertaken(type, field.name))
                continue;
            const Symbol name = m_table.intern(field.name);
            forEachRecord(records, [&](Index record) {
                if (m_table.field(record, name))
                    throw Refusal(record, lacking(u"has nothing that stands for its field %1"_s, field.name));
            });
        }
    }

    void fillDefaults(Records records, const FieldSchema& field)
    {
        const Symbol name = m_table.intern(field.name);
        forEachRecord(records, [&](Index record) {
            if (m_table.field(record, name))
                return;
            const Cell value = m_editor.defaultOf(field);
            if (value.kind == Cell::Kind::Absent)
                throw Refusal(record, lacking(u"needs the field %1, for which no value is known"_s, field.name));
            m_editor.log().explain(kDefaulted);
            m_editor.set(record, name, value);
        });
    }

    void refuseWhatIsGone(Symbol type, Records records)
    {
        const std::string_view typeName = m_table.nameOf(type);
        const auto refuseIf = [&](const auto& isKnownTo, const QString& noun, bool isLeaf) {
            const Schema& own = *schemaOf(std::max(m_origin.latest, m_step.to));
            forEachRecord(records, [&](Index record) {
                const std::string name = isLeaf ? m_table.leafText(record) : std::string(typeName);
                if (isKnownTo(m_before, name) && !isKnownTo(m_after, name) && !isKnownTo(own, name))
                    throw Refusal(record, lacking(u"no longer has the "_s + noun + u" %1, nor an equivalent"_s, name));
            });
        };
        const auto hasType = [](const Schema& schema, std::string_view name) {
            return schema.type(name) || schema.leafTypes.contains(name);
        };
        if (typeName == "Op")
            refuseIf([](const Schema& schema, std::string_view name) { return schema.op(name); }, u"operator"_s, true);
        else if (typeName == "EnvFunc")
            refuseIf([](const Schema& schema, std::string_view name) { return schema.typeRelations.contains(name); },
                     u"function"_s, true);
        else if (hasType(m_before, typeName) && !hasType(m_after, typeName))
            refuseIf(hasType, u"type"_s, false);
    }

    QString lacking(const QString& what, std::string_view name) const
    {
        return u"TVM %1 %2."_s.arg(m_step.to.text(), what.arg(printable(name)));
    }

    /// Errs towards yes: a number counts as a reference unless this release and the last agree that it is none.
    bool mayBeReachable(Index record)
    {
        if (m_isReached.empty()) {
            m_isReached.resize(m_table.size());
            const Schema& last = *schemaOf(completeSteps().back().to);
            std::vector<Index> pending{m_table.header().root};
            while (!pending.empty()) {
                m_progress.poll();
                const Index next = pending.back();
                pending.pop_back();
                if (next >= m_isReached.size() || m_isReached[next])
                    continue;
                m_isReached[next] = true;
                pending.insert(pending.end(), m_table.items(next).begin(), m_table.items(next).end());
                const TypeSchema* lastType = last.type(m_table.typeName(next));
                for (const RecordTable::Field& field : m_table.fields(next)) {
                    const FieldSchema* now = m_editor.schemaOfField(next, m_table.nameOf(field.name()));
                    const FieldSchema* later = lastType ? lastType->field(m_table.nameOf(field.name())) : nullptr;
                    if (!now || now->kind == FieldKind::Ref || (later && later->kind == FieldKind::Ref))
                        pending.push_back(m_table.reference(&field));
                }
            }
        }
        return record >= m_isReached.size() || m_isReached[record];
    }

    const Step& m_step;
    const Origin& m_origin;
    const RecordTable& m_source;
    RecordEditor& m_editor;
    RecordTable& m_table;
    Progress& m_progress;
    RuleInterpreter m_interpreter;
    const Schema& m_before;
    const Schema& m_after;
    Index m_firstNewRecord = m_table.size();
    std::optional<Period> m_period;
    std::vector<bool> m_isReached;
};

} // namespace

void runStep(const Step& step, const Origin& origin, const RecordTable& source, RecordEditor& editor,
             Progress& progress)
{
    StepRunner(step, origin, source, editor, progress).run();
}

} // namespace irscope::upgrade

#include "model/formats/tvm/upgrade/upstream_upgrade.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/result_checks.h"
#include "model/formats/tvm/upgrade/rule_interpreter.h"

#include <algorithm>

namespace irscope::upgrade {
namespace {

/// Whatever the field holds, and into a string record of its own.
void boxText(RecordEditor& editor, Index record, const Name& field)
{
    const auto* value = editor.table().field(record, editor.symbol(field));
    if (!value)
        throw Refusal(record, u"TVM's own upgrade needs the field %1."_s.arg(printable(field.text)));
    const std::string_view text = value->text();
    editor.replace(record, editor.symbol(field), Cell::literal(text), editor.referenceTo(editor.appendString(text)));
}

/// One pass in table order. A record's rules are those of the type it has when the pass gets to it.
void runUpstreamStep(const Step& step, RecordEditor& editor, Progress& progress)
{
    editor.beginStep(step);
    const RecordTable& table = editor.table();
    std::vector<std::vector<const Rule*>> rulesOfType(table.symbolCount());
    for (Symbol type = 0; type < rulesOfType.size(); ++type) {
        for (const Rule& rule : step.rules) {
            if (rule.coversType(table.nameOf(type)))
                rulesOfType[type].push_back(&rule);
        }
    }
    RuleInterpreter interpreter(editor);
    for (Index record = 0, count = table.size(); record < count; ++record) {
        progress.report(record, count);
        if (table.type(record) >= rulesOfType.size())
            continue;
        editor.workFor(record);
        for (const Rule* rule : rulesOfType[table.type(record)]) {
            editor.log().explain(rule->why);
            for (const Action& action : rule->actions) {
                if (action.kind == Action::Kind::Box)
                    boxText(editor, record, action.path.field);
                else
                    interpreter.perform(action, record);
            }
        }
    }
}

} // namespace

ConversionResult upgradeAsUpstream(const RecordTable& source, std::string_view version, Progress& progress)
{
    const std::vector<Step>& steps = upstreamSteps();
    const auto first = std::ranges::find_if(
        steps, [&](const Step& step) { return version.starts_with(step.from.text().toStdString()); });
    if (first == steps.end()) {
        throw Failure(u"TVM's own upgrade takes versions %1 to %2, not %3"_s.arg(
            steps.front().from.text(), steps.back().from.text(), elided(printable(version), 40)));
    }
    progress.beginStage(u"Upgrading"_s);
    RecordEditor editor(source);
    try {
        for (auto step = first; step != steps.end(); ++step)
            runUpstreamStep(*step, editor, progress);
    } catch (const Refusal& refusal) {
        throw Failure(source.place(refusal.record), u"cannot be upgraded. "_s + refusal.reason.chopped(1),
                      refusal.record);
    }
    const Release last = steps.back().to;
    editor.table().setStamp(last.text().toStdString());
    if (const auto problem = firstLoadError(editor.table(), last, progress)) {
        editor.remark(Severity::Warning, problem->record,
                      u"TVM %1 would not load this result: %2; the complete rules mend what TVM's own leave "
                      "out"_s.arg(last.text(), problem->message));
    }
    return editor.finish();
}

} // namespace irscope::upgrade

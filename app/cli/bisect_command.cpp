#include "app/actions/open_module.h"
#include "app/actions/pass_search.h"
#include "app/cli/console.h"
#include "app/cli/module_flags.h"
#include "app/cli/run_flags.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QJsonArray>

namespace irscope {
namespace {

QJsonObject jsonOfStep(const PassSearch::Step& step)
{
    return {{u"before"_s, qint64{step.before}},
            {u"after"_s, qint64{step.after}},
            {u"pass"_s, step.pass.isEmpty() ? QJsonValue() : step.pass},
            {u"verdict"_s, verdictName(step.verdict)},
            {u"text"_s, step.text}};
}

ExitStatus runBisect(const Invocation& invocation)
{
    using Verdict = Verification::Verdict;
    if (invocation.flags.contains(moduleFlag().name))
        throw UsageError(u"it goes through all modules, so --module does not go with it"_s);
    const QString& path = invocation.files.front();
    const VerifyOptions options = verifyOptionsOf(invocation);
    const containers::CollectionPtr log = listModulesAt(path, invocation.progress);
    if (!log || log->kind() != containers::Kind::Log)
        throw Failure(u"this is no log with dumps of a program"_s);
    const PassSearch search = findFirstChangeOfResults({path, log}, invocation.readOptions, invocation.operators.get(),
                                                       options, invocation.progress);
    printNotes(path, search.notes);
    QJsonArray steps;
    std::vector<QStringList> rows;
    rows.reserve(search.steps.size());
    for (const PassSearch::Step& step : search.steps) {
        steps << jsonOfStep(step);
        rows.push_back({u"%1 → %2"_s.arg(step.before).arg(step.after), step.pass, step.text});
    }
    if (invocation.wantsJson()) {
        printJson({{u"verdict"_s, verdictName(search.verdict)},
                   {u"text"_s, search.text},
                   {u"first_change"_s, search.verdict == Verdict::Differ ? steps.last() : QJsonValue()},
                   {u"steps"_s, steps},
                   {u"notes"_s, jsonOf(search.notes)}});
    } else {
        printTable(std::move(rows));
        if (search.verdict != Verdict::CannotTell)
            printLine(sentence(search.text));
    }
    if (search.verdict != Verdict::CannotTell)
        return search.verdict == Verdict::Agree ? kDone : kFound;
    flushOutput();
    complain(search.text);
    return kFailed;
}

} // namespace

Command bisectCommand()
{
    std::vector<Flag> flags = verifyFlags();
    flags.push_back(jsonFlag());
    return {.name = u"bisect"_s,
            .usage = u"LOG [--inputs X.npz] [--seed N] [--json]"_s,
            .summary = u"Finds the first pass in a log after which the results change. The status is 1 if there is "
                       "one, and 2 if it cannot tell."_s,
            .flags = std::move(flags),
            .run = runBisect};
}

} // namespace irscope

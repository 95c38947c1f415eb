#include "app/actions/pass_search.h"

#include "model/catalog/common_release.h"
#include "model/catalog/lifters.h"
#include "model/containers/stand_ins.h"
#include "model/core/text.h"
#include "model/verify/runnable.h"

#include <algorithm>

namespace irscope {
namespace {

using containers::PassStep;

/// Of two neighbours that show one change, the second is the pass around the first.
bool showsOwnChange(const std::vector<containers::Module>& dumps, Index dump)
{
    const PassStep& step = dumps[dump].step;
    const bool isRepeated = dump + 1 < dumps.size() && dumps[dump + 1].step.baseline == step.baseline
                            && dumps[dump + 1].step.scope == step.scope
                            && dumps[dump + 1].step.change == PassStep::Change::Changed;
    return step.change == PassStep::Change::Changed && !isRepeated;
}

QString passBehind(const std::vector<containers::Module>& dumps, Index dump)
{
    const PassStep& step = dumps[dump].step;
    const PassStep& earlier = dumps[step.baseline].step;
    if (step.when == PassStep::When::Before)
        return earlier.when == PassStep::When::Before ? earlier.pass : QString();
    return step.when == PassStep::When::After ? step.pass : QString();
}

bool callsMissingFunction(const Snapshot& dump)
{
    return dump.document->dialect() == Dialect::Mlir && std::ranges::any_of(dump.graph.nodes, [](const Node& node) {
               return node.kind == NodeKind::Call && node.bodies.count == 0;
           });
}

QString stepName(const PassSearch::Step& step)
{
    return step.pass.isEmpty() ? u"module %1"_s.arg(step.after) : step.pass;
}

void concludeSearch(PassSearch& search, bool hasPairs)
{
    using Verdict = Verification::Verdict;
    QStringList untold;
    for (const PassSearch::Step& step : search.steps) {
        if (step.verdict == Verdict::CannotTell)
            untold << stepName(step);
    }
    if (!search.steps.empty() && search.steps.back().verdict == Verdict::Differ) {
        const PassSearch::Step& found = search.steps.back();
        search.verdict = Verdict::Differ;
        search.text =
            (found.pass.isEmpty() ? u"the results first change"_s : u"the results first change in "_s + found.pass)
            + u", from module %1 to %2"_s.arg(found.before).arg(found.after);
        if (!untold.isEmpty())
            search.text += u"; before that, it cannot tell for "_s + someOf(untold);
    } else if (!untold.isEmpty()) {
        search.text = u"cannot tell for "_s + someOf(untold);
        if (const qint64 rest = std::ssize(search.steps) - untold.size())
            search.text += u"; the results stay the same over "_s + counted(rest, u"other change"_s);
    } else if (!hasPairs) {
        search.text = u"cannot tell: the log does not hold two dumps of one program"_s;
    } else {
        search.verdict = Verdict::Agree;
        search.text = search.steps.empty()
                          ? u"no dump differs from the one before it"_s
                          : u"the results stay the same over "_s + counted(std::ssize(search.steps), u"change"_s);
    }
}

} // namespace

Verification verifyDumps(const Comparison& comparison, const VerifyOptions& options, Progress& progress)
{
    Verification result = containers::verifyWithStandIns(comparison, liftDocument, options, progress);
    if (result.verdict == Verification::Verdict::CannotTell
        && (callsMissingFunction(*comparison.before) || callsMissingFunction(*comparison.after))) {
        result.notes.push_back(
            {.severity = Severity::Warning,
             .message = u"a function that is dumped alone cannot run if it calls another"_s,
             .remedy = u"--mlir-print-ir-module-scope --mlir-disable-threading dumps whole modules"_s});
    }
    return result;
}

PassSearch findFirstChangeOfResults(const ModuleOrigin& log, const ReadOptions& options, const OperatorsPtr& operators,
                                    VerifyOptions verifying, Progress& progress)
{
    const std::vector<containers::Module>& dumps = log.collection->modules;
    const auto open = [&](Index dump, Index other) {
        ReadOptions own = options;
        own.modules = {.wanted = dump, .listed = log.collection, .comparedWith = other};
        return openFile(log.path, operators, progress, own);
    };
    PassSearch search;
    search.notes = log.collection->notes;
    QStringList unseen;
    for (const containers::Module& each : dumps) {
        if (const PassStep& step = each.step; step.when == PassStep::When::After && step.baseline == kNone)
            unseen << (step.scope.isEmpty() ? u"the program"_s : u'@' + step.scope) + u" before "_s + step.pass;
    }
    if (!unseen.isEmpty())
        search.notes.push_back({Severity::Note, {}, u"the log does not show "_s + someOf(unseen)});
    for (Index dump = 0; dump < dumps.size(); ++dump) {
        if (!showsOwnChange(dumps, dump))
            continue;
        PassSearch::Step step{dumps[dump].step.baseline, dump, passBehind(dumps, dump)};
        verifying.nameA = u"module %1"_s.arg(step.before);
        verifying.nameB = u"module %1"_s.arg(step.after);
        try {
            const Verification verification =
                verifyDumps(compareInCommonRelease(open(step.before, dump), open(dump, step.before), progress),
                            verifying, progress);
            step.verdict = verification.verdict;
            step.text = verification.text;
            for (const Diagnostic& note : verification.notes) {
                if (std::ranges::count(search.notes, note.message, &Diagnostic::message) == 0)
                    search.notes.push_back(note);
            }
        } catch (const Failure& failure) {
            step.text = u"cannot tell: "_s + failure.diagnostic().text();
        }
        search.steps.push_back(std::move(step));
        if (search.steps.back().verdict == Verification::Verdict::Differ)
            break;
    }
    concludeSearch(search, std::ranges::any_of(dumps, [](const auto& each) { return each.step.baseline != kNone; }));
    return search;
}

} // namespace irscope

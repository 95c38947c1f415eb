#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/module_flags.h"
#include "model/catalog/common_release.h"
#include "model/core/text.h"

#include <future>

namespace irscope {
namespace {

const QString kAll = u"all"_s;
constexpr Index kMostRowsOfAKind = 20;

void printDifferences(const DiffChangeList& changes, bool listsAll)
{
    const auto orAbsent = [](const QString& text) { return text.isEmpty() ? u"(absent)"_s : text; };
    for (Index index = 0; index < changes.groups().size(); ++index) {
        const ChangeGroup& group = changes.groups()[index];
        printLine(u"%1: %2"_s.arg(group.step, group.reason));
        const Index shown = listsAll ? group.count : std::min(group.count, kMostRowsOfAKind);
        for (Index position = 0; position < shown; ++position) {
            const Change change = changes.change(index, position);
            if (group.kind == ChangeKind::Filled)
                printLine(u"  + %1: %2"_s.arg(change.subject, change.after));
            else if (group.kind == ChangeKind::Dropped)
                printLine(u"  - %1: %2"_s.arg(change.subject, change.before));
            else
                printLine(u"  ~ %1: %2 → %3"_s.arg(change.subject, orAbsent(change.before), orAbsent(change.after)));
        }
        if (shown < group.count)
            printLine(u"  and %1 more, which --all lists"_s.arg(group.count - shown));
    }
}

ExitStatus runDiff(const Invocation& invocation)
{
    const auto options = optionsForBoth(invocation.files[0], invocation.files[1], invocation);
    const auto open = [&](qsizetype file) {
        return inspect(readWithWeights(invocation.files[file], options.at(file), invocation.progress), invocation);
    };
    std::future<InspectedFile> second = std::async(std::launch::async, open, 1);
    const InspectedFile before = open(0);
    InspectedFile after;
    try {
        after = second.get();
    } catch (const Failure& failure) {
        complain(invocation.files[1], failure);
        return kFailed;
    }
    printNotes(invocation.files[0], before.notes);
    printNotes(invocation.files[1], after.notes);
    const Comparison comparison = compareInCommonRelease(before.snapshot, after.snapshot, invocation.progress);
    if (invocation.wantsJson()) {
        printJson(diffJson(*comparison.diff, comparison.before->graph, comparison.after->graph));
    } else {
        printDifferences(*comparison.changes, invocation.flags.contains(kAll));
        printLine(diffSummary(*comparison.diff));
    }
    return comparison.diff->isEmpty() ? kDone : kFound;
}

} // namespace

Command diffCommand()
{
    return {.name = u"diff"_s,
            .usage = u"A B [--module M [--module N]] [--json]"_s,
            .summary = u"Compares two graphs by structure. The status is 1 if they differ."_s,
            .flags = {{kAll, {}, u"List every difference, however many there are of one kind."_s}, jsonFlag()},
            .fileCount = 2,
            .run = runDiff};
}

} // namespace irscope

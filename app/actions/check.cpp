#include "app/actions/check.h"

#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "model/upgrade/tvm_upgrade.h"

#include <algorithm>

namespace irscope {
namespace {

const QString kTarget = u"to"_s;

/// The file's own release, or the first that it can be taken to, and then the usual target.
QStringList likelyTargets(const SourceDocument& document)
{
    const std::vector<ConversionOption> options = tvmUpgrade().options(&document, {});
    const ConversionOption& target = *std::ranges::find(options, kTarget, &ConversionOption::flag);
    QStringList targets{target.choices.front().value, target.defaultValue};
    targets.removeDuplicates();
    return targets;
}

/// Runs the upgrade and checks its result, so the advice is never a guess.
Diagnostic upgradeAdvice(const Snapshot& snapshot, const QString& release, Progress& progress)
{
    QString obstacle;
    for (const QString& target : release.isEmpty() ? likelyTargets(*snapshot.document) : QStringList{release}) {
        try {
            const ConversionResult result =
                tvmUpgrade().run(snapshot.document, {{kTarget, target}}, *snapshot.operators, progress);
            if (!countOf(result.outputs.front().document->check(target, progress), Severity::Error))
                return {Severity::Note,
                        {},
                        u"an upgrade to %1 would mend this"_s.arg(target),
                        kNone,
                        u"irscope upgrade --to "_s + target};
        } catch (const Failure& failure) {
            obstacle = u": "_s + failure.diagnostic().text();
        }
    }
    return {Severity::Note, {}, u"an upgrade would not mend this"_s + obstacle};
}

} // namespace

std::vector<Diagnostic> checkFile(const Snapshot& snapshot, const QString& release, Progress& progress)
{
    progress.beginStage(u"Checking"_s);
    std::vector<Diagnostic> problems = snapshot.document->check(release, progress);
    if (countOf(problems, Severity::Error) && tvmUpgrade().whyNot(*snapshot.document).isEmpty())
        problems.push_back(upgradeAdvice(snapshot, release, progress));
    problems.insert(problems.end(), snapshot.notes.begin(), snapshot.notes.end());
    std::ranges::stable_sort(problems, std::greater(), &Diagnostic::severity);
    return problems;
}

} // namespace irscope

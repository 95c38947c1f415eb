#include "app/actions/check.h"

#include "model/analysis/verdict.h"
#include "model/catalog/catalog.h"
#include "model/core/text.h"

#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

/// Where the format's own checks have found the fault too, their error stays, and their warning gives way.
void addTypeProblems(const Snapshot& snapshot, const QString& release, std::vector<Diagnostic>& problems,
                     Progress& progress)
{
    const bool isDamaged =
        countOf(problems, Severity::Error) && countOf(snapshot.document->structuralProblems(progress), Severity::Error);
    QHash<Index, std::size_t> errorAtNode;
    for (std::size_t row = 0; row < problems.size(); ++row) {
        if (problems[row].severity == Severity::Error)
            errorAtNode.insert(snapshot.nodeHolding(problems[row].record), row);
    }
    errorAtNode.remove(kNone);

    std::vector<Diagnostic> added;
    QSet<Index> blamed;
    for (Diagnostic problem : snapshot.program->problems(progress)) {
        const Index node =
            problem.record < snapshot.nodeOfRecord.size() ? snapshot.nodeOfRecord[problem.record] : kNone;
        if (problem.severity == Severity::Error && errorAtNode.contains(node)) {
            placeAtNodes({&problems[errorAtNode.value(node)], 1}, snapshot.graph);
            continue;
        }
        if (isDamaged) // whatever is wrong with its types follows from that
            continue;
        if (problem.severity == Severity::Error) {
            blamed.insert(problem.record);
            // With a release, errors are why it would not load the file, and it loads an ill-typed one.
            problem.severity = release.isEmpty() ? Severity::Error : Severity::Warning;
        }
        added.push_back(std::move(problem));
    }
    blamed.remove(kNone);
    std::erase_if(problems, [&](const Diagnostic& problem) {
        return problem.severity == Severity::Warning && blamed.contains(problem.record);
    });
    placeAtNodes(added, snapshot.graph);
    std::ranges::move(added, std::back_inserter(problems));
}

} // namespace

std::vector<Diagnostic> checkFile(const Snapshot& snapshot, const QString& release, Progress& progress)
{
    progress.beginStage(u"Checking"_s);
    std::vector<Diagnostic> problems = checkDocument(snapshot.document, release, progress);
    // The drawing of a text warns of what the check has found too.
    QSet<QString> said;
    for (const Diagnostic& problem : problems)
        said.insert(problem.text());
    std::ranges::copy_if(snapshot.notes, std::back_inserter(problems),
                         [&](const Diagnostic& note) { return !said.contains(note.text()); });
    if (snapshot.program)
        addTypeProblems(snapshot, release, problems, progress);
    std::ranges::stable_sort(problems, std::greater(), &Diagnostic::severity);
    return problems;
}

} // namespace irscope

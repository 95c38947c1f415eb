#include "app/actions/check.h"

#include "model/catalog/catalog.h"
#include "model/core/text.h"

#include <algorithm>

namespace irscope {

std::vector<Diagnostic> checkFile(const Snapshot& snapshot, const QString& release, Progress& progress)
{
    progress.beginStage(u"Checking"_s);
    std::vector<Diagnostic> problems = checkDocument(snapshot.document, release, progress);
    problems.insert(problems.end(), snapshot.notes.begin(), snapshot.notes.end());
    std::ranges::stable_sort(problems, std::greater(), &Diagnostic::severity);
    return problems;
}

} // namespace irscope

#include "app/cli/inspect.h"

#include "app/cli/console.h"
#include "model/analysis/inferred_types.h"
#include "model/core/text.h"
#include "model/formats/tvm/text/text_document.h"

#include <future>
#include <mutex>

namespace irscope {
namespace {

/// A command is the last thing that the process does, and freeing a large model takes a tenth of the time to open it.
void keepUntilExit(const SnapshotPtr& snapshot)
{
    static std::mutex mutex;
    static auto& kept = *new std::vector<SnapshotPtr>;
    const std::scoped_lock lock(mutex);
    kept.push_back(snapshot);
}

} // namespace

InspectedFile inspect(ReadFile file, const Invocation& invocation)
{
    auto checking =
        std::async(std::launch::async, [&] { return file.document->structuralProblems(invocation.progress); });
    InspectedFile result{takeSnapshot(file.document, invocation.operators.get(), std::move(file.notes),
                                      invocation.progress, file.overrides)};
    keepUntilExit(result.snapshot);
    result.notes = result.snapshot->notes;
    const std::vector<Diagnostic> problems = checking.get();
    const Diagnostic* damage = firstError(problems);
    const auto warnsOfIt = [&](const Diagnostic& note) {
        return note.severity != Severity::Note && note.place == damage->place;
    };
    if (damage && std::ranges::none_of(result.notes, warnsOfIt)) {
        result.notes.push_back({Severity::Warning, damage->place, damage->message, damage->record,
                                u"the file is damaged; irscope check lists its problems"_s});
    }
    if (std::optional<Diagnostic> clash = clashWithOverrides(*result.snapshot))
        result.notes.push_back(std::move(*clash));
    return result;
}

SnapshotPtr inspectAndWarn(const QString& path, const Invocation& invocation)
{
    return inspectAndWarn(path, readFile(path, invocation.progress, invocation.readOptions), invocation);
}

SnapshotPtr inspectAndWarn(const QString& path, ReadFile read, const Invocation& invocation)
{
    invocation.containerFiles << read.origin.files();
    const InspectedFile file = inspect(std::move(read), invocation);
    printNotes(path, file.notes);
    return file.snapshot;
}

ReadFile readWithWeights(const QString& path, const ReadOptions& options, Progress& progress)
{
    ReadFile read = readFile(path, progress, options);
    if (const auto broken = std::ranges::find(read.notes, Severity::Warning, &Diagnostic::severity);
        broken != read.notes.end())
        throw Failure(broken->message);
    return read;
}

SnapshotPtr openWithWeights(const QString& path, const ReadOptions& options, const Invocation& invocation)
{
    const ReadFile read = readWithWeights(path, options, invocation.progress);
    invocation.containerFiles << read.origin.files();
    SnapshotPtr snapshot =
        takeSnapshot(read.document, invocation.operators.get(), {}, invocation.progress, read.overrides);
    printNotes(path, read.notes);
    printNotes(path, relay_text::remarksOn(*read.document));
    return snapshot;
}

} // namespace irscope

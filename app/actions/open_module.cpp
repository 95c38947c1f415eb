#include "app/actions/open_module.h"

#include "model/catalog/collections.h"
#include "model/core/text.h"

#include <QFileInfo>

namespace irscope {
namespace {

constexpr Index kMostModulesTried = 8;

ReadFile readExactModule(const ModuleOrigin& origin, Index other, bool attachesWeights, Progress& progress)
try {
    containers::OpenedModule opened = origin.collection->openBeside(origin.module, other, attachesWeights, progress);
    ReadFile file{std::move(opened.document), std::move(opened.notes), opened.weightsPath};
    file.origin = origin;
    file.origin.weights = std::move(opened.weights);
    return file;
} catch (const Failure& failure) {
    const Diagnostic& cause = failure.diagnostic();
    const QString title = moduleTitle(*origin.collection, origin.module);
    throw Failure(cause.place.isEmpty() ? title : title + u", "_s + cause.place, cause.message);
}

/// Or one near it, so that the others can still be listed.
ReadFile readSomeModule(ModuleOrigin origin, bool attachesWeights, Progress& progress)
{
    const auto count = static_cast<Index>(origin.collection->modules.size());
    const Index step = origin.collection->kind() == containers::Kind::Log ? count - 1 : 1;
    std::optional<Diagnostic> first;
    for (Index tried = 1;; ++tried, origin.module = (origin.module + step) % count) {
        try {
            ReadFile file = readExactModule(origin, kNone, attachesWeights, progress);
            if (first)
                file.notes.push_back({Severity::Warning, first->place, first->message});
            return file;
        } catch (const Failure& failure) {
            first = first.value_or(failure.diagnostic());
            if (tried == std::min(count, kMostModulesTried))
                throw Failure(first->place, first->message);
        }
    }
}

} // namespace

QString moduleTitle(const containers::Collection& collection, Index module)
{
    return u"module %1 (%2)"_s.arg(module).arg(elided(printable(collection.modules[module].name), 100));
}

containers::CollectionPtr listModulesAt(const QString& path, Progress& progress)
{
    return QFileInfo(path).isDir() ? readFolder(path, progress)
                                   : readCollection(Source::fromFile(path, progress), progress);
}

ReadFile readModule(const QString& path, const containers::CollectionPtr& collection, const ModuleRequest& request,
                    bool attachesWeights, Progress& progress)
{
    const auto count = static_cast<Index>(collection->modules.size());
    const QString holding = u"the %1 holds %2"_s.arg(
        QFileInfo(path).isDir() ? u"folder"_s : kindName(collection->kind()), counted(count, u"module"_s));
    const ModuleOrigin origin{path, collection, request.wanted.value_or(collection->defaultModule)};
    if (origin.module >= count)
        throw Failure(u"there is no module %1: %2, counted from 0"_s.arg(origin.module).arg(holding));
    ReadFile file = request.takesAny && !request.wanted
                        ? readSomeModule(origin, attachesWeights, progress)
                        : readExactModule(origin, request.comparedWith, attachesWeights, progress);
    file.notes.insert(file.notes.begin(), collection->notes.begin(), collection->notes.end());
    if (!request.wanted && request.saysWhich) {
        file.notes.insert(file.notes.begin(),
                          {Severity::Note,
                           {},
                           u"%1, and %2 is opened"_s.arg(holding, moduleTitle(*collection, file.origin.module)),
                           kNone,
                           count > 1 ? u"--module N picks another"_s : QString()});
    }
    return file;
}

} // namespace irscope

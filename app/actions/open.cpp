#include "app/actions/open.h"

#include "app/actions/open_module.h"
#include "app/actions/paths.h"
#include "model/analysis/archive_reader.h"
#include "model/catalog/catalog.h"
#include "model/catalog/collections.h"
#include "model/catalog/related_files.h"
#include "model/core/text.h"
#include "model/formats/tvm/text/text_document.h"

#include <QFileInfo>

namespace irscope {
namespace {

/// A broken companion is no reason to refuse the file itself.
void attachCompanion(ReadFile& file, Progress& progress)
{
    for (const QString& path : file.document->companionPaths()) {
        if (!QFileInfo(path).isFile())
            continue;
        const QString name = printable(QFileInfo(path).fileName());
        try {
            if (DocumentPtr whole =
                    file.document->withCompanion(readDocument(Source::fromFile(path, progress), progress))) {
                file.document = std::move(whole);
                file.attached = path;
                file.notes.push_back({Severity::Note, {}, u"%1 lies beside the file and is attached"_s.arg(name)});
                return;
            }
        } catch (const Failure& failure) {
            file.notes.push_back(
                {Severity::Warning,
                 {},
                 u"%1 lies beside the file but is not attached: %2"_s.arg(name, failure.diagnostic().text())});
        }
    }
}

void attachWeights(ReadFile& file, const QString& path, Progress& progress)
{
    DocumentPtr weights;
    try {
        weights = readDocument(Source::fromFile(path, progress), progress);
    } catch (const Failure& failure) {
        throw Failure(u"cannot attach %1: %2"_s.arg(printable(path), failure.diagnostic().text()));
    }
    DocumentPtr whole = file.document->withCompanion(weights);
    if (!whole) {
        throw Failure(u"cannot attach %1: a file of %2 takes no weights from one of %3"_s.arg(
            printable(path), file.document->formatName(), weights->formatName()));
    }
    file.document = std::move(whole);
    file.attached = path;
}

containers::CollectionPtr modulesIn(const containers::SourcePtr& source, const ModuleRequest& request,
                                    Progress& progress)
{
    const auto skip = [&](const QString& what) {
        if (request.skipsArchivesAndLogs)
            throw UnknownFormat(u"this is %1, whose modules are converted only if it is named itself"_s.arg(what));
    };
    if (startsLikeArchive(source->bytes()))
        skip(u"an archive"_s);
    containers::CollectionPtr collection = readCollection(source, progress);
    if (collection && collection->kind() == containers::Kind::Log)
        skip(u"a log"_s);
    return collection;
}

ReadFile readWhole(const containers::SourcePtr& source, const ReadOptions& options, Progress& progress)
{
    ReadFile file{.document = readDocument(source, progress)};
    if (options.modules.wanted > 0U && !options.modules.isOptional)
        throw Failure(u"there is no module %1: the file is one model"_s.arg(options.modules.wanted.value_or(0)));
    if (options.modules.wanted > 0U)
        file.notes.push_back({Severity::Note, {}, u"the file is one model, so --module does not apply to it"_s});
    if (options.paramsPath.isEmpty())
        attachCompanion(file, progress);
    return file;
}

} // namespace

ReadFile readFile(const QString& path, Progress& progress, const ReadOptions& options)
{
    if (hasLostBytes(path))
        throw Failure(u"its name is not UTF-8, so it cannot be opened; rename it"_s);
    containers::CollectionPtr collection = options.modules.listed;
    containers::SourcePtr source;
    if (!collection && QFileInfo(path).isDir()) {
        collection = readFolder(path, progress);
    } else if (!collection) {
        source = Source::fromFile(path, progress);
        collection = modulesIn(source, options.modules, progress);
    }
    ReadFile file = collection ? readModule(path, collection, options.modules, options.paramsPath.isEmpty(), progress)
                               : readWhole(source, options, progress);
    if (source && source->wasOneJsonString())
        file.notes.push_back(
            {Severity::Note, {}, u"the whole document was saved as one JSON string, and is read from inside it"_s});
    file.overrides = options.overrides;
    if (!options.release.isEmpty() && relay_text::isText(*file.document))
        file.document = relay_text::withDefaultsOf(file.document, options.release, progress);
    else if (!options.release.isEmpty() && !options.upgradesFromRelease)
        file.notes.push_back({Severity::Note, {}, u"--from does not apply to this file, which is no Relay text"_s});
    if (!options.paramsPath.isEmpty())
        attachWeights(file, options.paramsPath, progress);
    return file;
}

SnapshotPtr openFile(const QString& path, const OperatorsPtr& operators, Progress& progress, const ReadOptions& options)
{
    ReadFile file = readFile(path, progress, options);
    return takeSnapshot(std::move(file.document), operators, std::move(file.notes), progress, file.overrides);
}

} // namespace irscope

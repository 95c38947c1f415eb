#include "app/actions/open.h"

#include "app/actions/paths.h"
#include "model/catalog/catalog.h"
#include "model/core/text.h"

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

} // namespace

ReadFile readFile(const QString& path, Progress& progress)
{
    if (hasLostBytes(path))
        throw Failure(u"its name is not UTF-8, so it cannot be opened; rename it"_s);
    const std::shared_ptr<const Source> source = Source::fromFile(path, progress);
    ReadFile file{readDocument(source, progress), {}};
    if (source->wasOneJsonString())
        file.notes.push_back(
            {Severity::Note, {}, u"the whole document was saved as one JSON string, and is read from inside it"_s});
    attachCompanion(file, progress);
    return file;
}

SnapshotPtr openFile(const QString& path, const OperatorsPtr& operators, Progress& progress)
{
    ReadFile file = readFile(path, progress);
    return takeSnapshot(std::move(file.document), operators, std::move(file.notes), progress);
}

} // namespace irscope

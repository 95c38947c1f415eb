#include "model/containers/collection.h"

#include "model/analysis/archive_reader.h"
#include "model/containers/archive.h"
#include "model/containers/database.h"
#include "model/containers/log.h"
#include "model/core/text.h"

#include <QDir>
#include <QRegularExpression>

namespace irscope::containers {

QString kindName(Kind kind)
{
    return kind == Kind::Archive ? u"archive"_s : kind == Kind::Log ? u"log"_s : u"database"_s;
}

const Format* Readers::claimant(const Source& source) const
{
    try {
        return formatOf(source);
    } catch (const Failure&) {
        return nullptr;
    }
}

CollectionPtr listModules(const SourcePtr& source, const Readers& readers, Progress& progress, const Limits& limits)
{
    if (startsLikeArchive(source->bytes()))
        return listArchive(source, readers, progress, limits);
    if (holdsWorkloads(*source) || holdsTuningRecords(*source))
        return listDatabase(source, readers, progress);
    return listLog(source, readers, progress, limits);
}

QString stemFor(const QString& path)
{
    static const QRegularExpression kEnding(uR"((\.tar)?\.\w+$)"_s);
    const QFileInfo file(QDir::cleanPath(QFileInfo(path).absoluteFilePath()));
    const QString stem = file.isDir() ? file.fileName() : file.fileName().remove(kEnding);
    return path.isEmpty() || stem.isEmpty() ? u"module"_s : stem;
}

} // namespace irscope::containers

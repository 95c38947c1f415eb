#include "app/actions/run.h"

#include "model/catalog/lifters.h"
#include "model/core/text.h"

#include <QFileInfo>

namespace irscope {

QString unrunnableReason(const SourceDocument& document)
{
    return canLift(document.dialect()) ? QString() : u"irscope cannot run the format "_s + document.formatName();
}

bool holdsArrays(const QString& path)
{
    QFile file(path);
    return path.endsWith(u".npz") || path.endsWith(u".npy")
           || (QFileInfo(path).isFile() && file.open(QIODevice::ReadOnly)
               && startsLikeNumpyFile(viewOf(file.read(1024))));
}

std::vector<NamedArray> readArrays(const QString& path, Progress& progress)
{
    return readNumpyFile(*Source::fromFile(path, progress), progress);
}

RunResult runSnapshot(const SnapshotPtr& snapshot, const RunOptions& options, KeptValues kept, Progress& progress)
{
    return runModel(snapshot, liftDocument, options, kept, progress);
}

void saveRun(const RunResult& run, const QString& path, const Overwrite& overwrite, Progress& progress)
{
    std::vector<NamedArray> arrays = run.outputs;
    arrays.insert(arrays.end(), run.arrays.begin(), run.arrays.end());
    writeFiles({{path, [&](QIODevice& device) { writeNpz(arrays, device, progress); }}}, overwrite, progress);
}

} // namespace irscope

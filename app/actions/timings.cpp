#include "app/actions/timings.h"

#include "model/core/text.h"
#include "model/formats/tvm/timings/timings_document.h"

#include <QFile>
#include <QFileInfo>

namespace irscope {

TimingsPtr readTimingsFile(const QString& path, Progress& progress)
{
    if (TimingsPtr timings = findTvmTimings(Source::fromFile(path, progress), progress))
        return timings;
    throw Failure(u"it holds no times: neither a trace or a table of TVM's debug executor, nor a report of its "
                  "profiler as CSV, JSON or text"_s);
}

bool areGraphAndTimings(const QStringList& paths)
{
    constexpr qint64 kBytesLookedAt = 64 << 10;
    const auto startsAsTimings = [](const QString& path) {
        QFile file(path);
        return file.open(QIODevice::ReadOnly)
               && tvmTimingsFormat().recognises(*Source::fromBytes(file.read(kBytesLookedAt)));
    };
    return paths.size() == 2 && QFileInfo(paths.front()).isFile() && QFileInfo(paths.back()).isFile()
           && startsAsTimings(paths.front()) != startsAsTimings(paths.back());
}

} // namespace irscope

#include "app/actions/timings.h"

#include "model/core/text.h"
#include "model/formats/tvm/timings/timings_document.h"

namespace irscope {

TimingsPtr readTimingsFile(const QString& path, Progress& progress)
{
    if (TimingsPtr timings = findTvmTimings(Source::fromFile(path, progress), progress))
        return timings;
    throw Failure(u"it holds no times: neither a trace or a table of TVM's debug executor, nor a report of its "
                  "profiler as CSV, JSON or text"_s);
}

} // namespace irscope

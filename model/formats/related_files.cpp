#include "model/formats/related_files.h"

#include "model/core/text.h"

namespace irscope {

QString describeUnreadable(const Source& source)
{
    if (source.looksLikeJson())
        source.json();
    return u"this is not a format that irscope reads"_s;
}

} // namespace irscope

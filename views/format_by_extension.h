#pragma once

#include "model/core/failure.h"
#include "model/core/text.h"

#include <QFileInfo>

#include <vector>

namespace irscope {

/// `product` is what the file will hold, such as "picture". Throws Failure, which lists the extensions.
template <typename Format>
const Format& formatByExtension(const std::vector<Format>& formats, const QString& path, const QString& product)
{
    QStringList known;
    for (const Format& format : formats) {
        if (format.extension == QFileInfo(path).suffix().toLower())
            return format;
        known << u'.' + format.extension;
    }
    throw Failure(u"the extension decides the %1's format, and must be one of %2"_s.arg(product, known.join(u", "_s)));
}

} // namespace irscope

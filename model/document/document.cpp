#include "model/document/document.h"

#include "model/core/text.h"
#include "model/document/conversion.h"

#include <QIODevice>

namespace irscope {

std::optional<ConversionResult> SourceDocument::importFrom(const DocumentPtr& /*other*/,
                                                           const OperatorRegistry& /*operators*/,
                                                           Progress& /*progress*/) const
{
    return {};
}

void writeAll(QIODevice& device, std::string_view bytes)
{
    const auto size = static_cast<qint64>(bytes.size());
    // A short write gives no cause. The next one does.
    for (qint64 done = 0, written = 0; done < size; done += written) {
        written = device.write(bytes.data() + done, size - done);
        if (written <= 0)
            throw Failure(u"cannot be written: %1"_s.arg(device.errorString()));
    }
}

} // namespace irscope

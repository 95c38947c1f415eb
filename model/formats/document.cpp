#include "model/formats/document.h"

#include "model/core/text.h"
#include "model/formats/conversion.h"

#include <QIODevice>

namespace irscope {

std::optional<ConversionResult> SourceDocument::absorb(const DocumentPtr& /*other*/,
                                                       const OperatorRegistry& /*operators*/,
                                                       Progress& /*progress*/) const
{
    return {};
}

void writeAll(QIODevice& device, std::string_view bytes)
{
    const auto size = static_cast<qint64>(bytes.size());
    if (device.write(bytes.data(), size) != size)
        throw Failure(u"cannot be written: %1"_s.arg(device.errorString()));
}

} // namespace irscope

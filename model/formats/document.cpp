#include "model/formats/document.h"

#include "model/core/text.h"

#include <QIODevice>

namespace irscope {

void writeAll(QIODevice& device, std::string_view bytes)
{
    const auto size = static_cast<qint64>(bytes.size());
    if (device.write(bytes.data(), size) != size)
        throw Failure(u"cannot be written: %1"_s.arg(device.errorString()));
}

} // namespace irscope

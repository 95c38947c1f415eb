#include "model/document/document.h"

#include "model/core/text.h"
#include "model/document/conversion.h"
#include "model/registry/operator_registry.h"

#include <QBuffer>

#include <stdexcept>

namespace irscope {

std::vector<DocumentFile> SourceDocument::filesAs(const QString& fileName, Progress& progress) const
{
    return {{fileName, [this, &progress](QIODevice& device) { write(device, progress); }}};
}

std::optional<ConversionResult> SourceDocument::importFrom(const DocumentPtr& /*other*/,
                                                           const OperatorRegistry& /*operators*/,
                                                           Progress& /*progress*/) const
{
    return {};
}

ConversionResult Conversion::run(const DocumentPtr& /*document*/, const ConversionSettings& /*settings*/,
                                 const OperatorRegistry& /*operators*/, Progress& /*progress*/) const
{
    throw std::logic_error("this conversion needs the typed program");
}

std::unique_ptr<OperatorRegistry> Conversion::ownLiftings(const OperatorRegistry& /*operators*/) const
{
    return nullptr;
}

ConversionResult Conversion::writeProgram(const LiftedSource& /*source*/, const ConversionSettings& /*settings*/,
                                          const OperatorRegistry& /*operators*/, Progress& /*progress*/) const
{
    throw std::logic_error("this conversion does not take the typed program");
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

QByteArray bytesWritten(const std::function<void(QIODevice&)>& write)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    write(buffer);
    return buffer.data();
}

} // namespace irscope

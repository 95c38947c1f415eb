#include "views/report/source_paths.h"

#include "model/core/text.h"

#include <QDir>
#include <QRegularExpression>

namespace irscope {

QString reportedPath(const QString& path, bool hidesPaths)
{
    const QFileInfo file(path);
    const bool isOnDisk = !path.startsWith(u':') && file.exists();
    return hidesPaths || !isOnDisk ? file.fileName() : QDir::toNativeSeparators(file.absoluteFilePath());
}

QString reportedValue(const QString& name, const QString& value, bool hidesPaths)
{
    static const QRegularExpression namesPath(u"\\bspans?\\b|source_?(name|map)|path$"_s,
                                              QRegularExpression::CaseInsensitiveOption);
    return hidesPaths && !value.isEmpty() && name.contains(namesPath) ? u"(left out)"_s : value;
}

} // namespace irscope

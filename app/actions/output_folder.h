#pragma once

#include "app/actions/save.h"
#include "views/batch/batch_file.h"

#include <QHash>

namespace irscope {

/// The one folder that the results of many files go to, where equal names do not collide.
class OutputFolder {
public:
    explicit OutputFolder(QString path);

    const QString& path() const { return m_path; }
    /// No result will take the place of one of these files but that file's own.
    void protect(std::span<const BatchFile> sources);
    /// A result of one file goes under the source's name, and an export into a folder of that name.
    /// A source keeps its place however often it asks.
    QString placeFor(const BatchFile& source, const ConversionResult& result);

private:
    QString m_path;
    QHash<QString, QString> m_sourceOfPlace;
};

/// The same for all spellings of a path, whether it exists or not.
QString resolvedPath(const QString& path);

} // namespace irscope

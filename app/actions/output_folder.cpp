#include "app/actions/output_folder.h"

#include "model/core/text.h"

#include <QDir>

#include <filesystem>

namespace irscope {
namespace {

/// Some file systems do not tell cases apart.
QString keyOf(const QString& path)
{
    return resolvedPath(path).toCaseFolded();
}

} // namespace

QString resolvedPath(const QString& path)
{
    const QFileInfo given(path);
    std::error_code error;
    const auto resolved = std::filesystem::weakly_canonical(given.filesystemAbsoluteFilePath(), error);
    return QDir::cleanPath((error ? given : QFileInfo(resolved)).absoluteFilePath());
}

OutputFolder::OutputFolder(QString path)
    : m_path(std::move(path))
{
}

void OutputFolder::protect(std::span<const BatchFile> sources)
{
    for (const BatchFile& source : sources)
        m_sourceOfPlace.insert(keyOf(source.path), source.path);
}

QString OutputFolder::placeFor(const BatchFile& source, const ConversionResult& result)
{
    QString stem = QFileInfo(source.path).completeBaseName().replace(u'.', u'_');
    QString suffix;
    if (source.conversion->replacesSource()) {
        const QString name = fileNameFor(*result.outputs.front().document, source.path);
        stem = QFileInfo(name).completeBaseName();
        suffix = name.mid(stem.size());
    } else if (stem.isEmpty()) {
        stem = u"model"_s;
    }
    const QDir folder(source.subfolder.isEmpty() ? m_path : QDir(m_path).filePath(source.subfolder));
    QString place = folder.filePath(stem + suffix);
    for (int number = 2; m_sourceOfPlace.value(keyOf(place), source.path) != source.path; ++number)
        place = folder.filePath(stem + u'-' + QString::number(number) + suffix);
    m_sourceOfPlace.insert(keyOf(place), source.path);
    return place;
}

} // namespace irscope

#include "app/actions/paths.h"

#include "model/catalog/related_files.h"
#include "model/core/text.h"

#include <QDir>

#include <filesystem>

namespace irscope {
namespace {

namespace fs = std::filesystem;

/// The system's own limit.
constexpr int kMostLinksInARow = 40;

fs::path systemPath(const QString& path)
{
    return path.toStdString();
}

} // namespace

QString pathIn(const QString& folder, const QString& name)
{
    return name.isEmpty() ? folder : folder.endsWith(u'/') ? folder + name : folder + u'/' + name;
}

QString pathOnDisk(const QString& typed)
{
    return typed.startsWith(u':') ? pathIn(u"."_s, typed) : typed;
}

QString inputPath(const QString& typed)
{
    const bool isSample = typed.startsWith(u":/samples/") && !QFileInfo::exists(pathOnDisk(typed));
    return isSample ? typed : pathOnDisk(typed);
}

bool hasLostBytes(const QString& path)
{
    return path.contains(QChar::ReplacementCharacter) && !QFileInfo::exists(path);
}

QString resolvedPath(const QString& path)
{
    std::error_code error;
    fs::path target = fs::absolute(systemPath(path), error);
    // weakly_canonical() stops at a link to a file that is yet to be written.
    for (int links = 0; links < kMostLinksInARow && fs::is_symlink(target, error); ++links)
        target = target.parent_path() / fs::read_symlink(target, error);
    const fs::path resolved = fs::weakly_canonical(target, error);
    return QDir::cleanPath(QString::fromStdString((error ? target : resolved).string()));
}

bool isSameFile(const QString& first, const QString& second)
{
    std::error_code error;
    if (first.isEmpty() || second.isEmpty())
        return false;
    if (fs::exists(systemPath(first), error) || fs::exists(systemPath(second), error))
        return fs::equivalent(systemPath(first), systemPath(second), error);
    return resolvedPath(first) == resolvedPath(second);
}

QStringList listFilesBelow(const QString& folder, const QString& excludedFolder, Progress& progress)
{
    QStringList files;
    for (QStringList folders{folder}; !folders.isEmpty();) {
        const QString current = folders.takeLast();
        std::error_code error;
        // QDirIterator passes over a name that is not UTF-8, and says nothing of a folder that it cannot read.
        for (fs::directory_iterator entry(systemPath(current), error); !error && entry != fs::directory_iterator();
             entry.increment(error)) {
            progress.poll();
            const std::string name = entry->path().filename().string();
            if (name.starts_with('.'))
                continue;
            const QString path = QString::fromStdString(entry->path().string());
            std::error_code unreachable;
            const fs::file_status status = entry->status(unreachable);
            if (fs::is_regular_file(status) || (unreachable && hasModelSuffix(path)))
                files << path;
            else if (fs::is_directory(status) && !entry->is_symlink(unreachable) && !isSameFile(path, excludedFolder))
                folders << path;
        }
        if (error)
            files << current; // it fails when it is read, rather than passing for empty
    }
    return files;
}

} // namespace irscope

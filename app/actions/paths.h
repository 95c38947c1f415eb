#pragma once

#include "model/core/progress.h"

#include <QStringList>

namespace irscope {

/// Unlike QDir::filePath(), which takes a name that starts with a colon for one of Qt's resources.
QString pathIn(const QString& folder, const QString& name);
/// A path that a user typed, in a form that Qt does not take for a resource.
QString pathOnDisk(const QString& typed);
/// The same for a file to read, which may also be a built-in sample, such as ":/samples/small_cnn_0.6.json".
QString inputPath(const QString& typed);
/// Whether some of its bytes were not UTF-8, so that it no longer names the file.
bool hasLostBytes(const QString& path);

/// The same for all spellings of a path and all links to it, whether it exists or not.
QString resolvedPath(const QString& path);
/// Whether writing to one would replace the other.
bool isSameFile(const QString& first, const QString& second);

/// The files below a folder, in no order, and with them what may be a model and cannot be read: a closed folder, a
/// name that is not UTF-8, a link to nothing. Hidden files, links to folders and `excludedFolder` are left out.
QStringList listFilesBelow(const QString& folder, const QString& excludedFolder, Progress& progress);

} // namespace irscope

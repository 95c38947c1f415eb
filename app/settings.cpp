#include "app/settings.h"

#include "model/core/text.h"

#include <QFileInfo>

namespace irscope {
namespace {

const QString kOperatorFiles = u"operatorFiles"_s;
const QString kRecentFiles = u"recentFiles"_s;
constexpr qsizetype kMostRecentFiles = 10;

} // namespace

Settings::Settings()
    : QSettings(IniFormat, UserScope, u"irscope"_s, u"irscope"_s)
{
}

QStringList Settings::operatorFiles() const
{
    return value(kOperatorFiles).toStringList();
}

void Settings::setOperatorFiles(const QStringList& paths)
{
    setValue(kOperatorFiles, paths);
}

QStringList Settings::recentFiles() const
{
    return value(kRecentFiles).toStringList();
}

void Settings::addRecentFile(const QString& path)
{
    QStringList paths = QStringList{QFileInfo(path).absoluteFilePath()} + recentFiles();
    paths.removeDuplicates();
    setValue(kRecentFiles, paths.mid(0, kMostRecentFiles));
}

void Settings::clearRecentFiles()
{
    remove(kRecentFiles);
}

} // namespace irscope

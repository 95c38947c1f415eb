#include "tests/support/paths.h"

#include <QDir>
#include <QDirIterator>
#include <QFile>

namespace irscope::test {

QString sourcePath(const QString& relative)
{
    return QDir(SOURCE_DIR).filePath(relative);
}

QString fixturePath(const QString& relative)
{
    return sourcePath("tests/fixtures/" + relative);
}

QString sharedPath(const QString& relative)
{
    return QDir::cleanPath(QDir(SHARED_DIR).filePath(relative));
}

bool hasCorpus()
{
    return QDir(sharedPath("corpus")).exists();
}

QString irscopeProgram()
{
    return BUILD_DIR "/irscope";
}

QString pythonProgram()
{
    return PYTHON;
}

QStringList filesBelow(const QString& folder, const QString& pattern)
{
    QStringList files;
    for (QDirIterator entries(folder, {pattern}, QDir::Files, QDirIterator::Subdirectories); entries.hasNext();)
        files << entries.next();
    files.sort();
    return files;
}

QByteArray fileBytes(const QString& path)
{
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        qFatal("cannot read %s", qPrintable(path));
    return file.readAll();
}

void writeFile(const QString& path, const QByteArray& bytes)
{
    QFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size())
        qFatal("cannot write %s", qPrintable(path));
}

} // namespace irscope::test

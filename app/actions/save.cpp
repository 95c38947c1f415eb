#include "app/actions/save.h"

#include "model/core/text.h"

#include <QDir>
#include <QSaveFile>
#include <QSet>
#include <QTemporaryDir>

#include <filesystem>

namespace irscope {
namespace {

void makeFolder(const QString& folder)
{
    std::error_code error;
    std::filesystem::create_directories(QDir(folder).filesystemAbsolutePath(), error);
    if (error)
        throw OutputFailure(folder, u"cannot create the folder: "_s + QString::fromStdString(error.message()));
}

/// Names come from inside a stranger's file.
void requirePlainNames(const std::vector<ConversionOutput>& outputs)
{
    QSet<QString> taken;
    for (const ConversionOutput& output : outputs) {
        const QString& name = output.fileName;
        if (name.isEmpty() || name == u"." || name == u".." || name.contains(u'/') || name.contains(u'\\')
            || name.contains(u'\0'))
            throw Failure(u"\"%1\" cannot be the name of an output file"_s.arg(printable(name)));
        if (taken.contains(name))
            throw Failure(u"two outputs are both named %1"_s.arg(printable(name)));
        taken.insert(name);
    }
}

/// Unlike QFile's, this replaces the target in one step.
std::error_code moveOver(const QString& from, const QString& to)
{
    std::error_code error;
    std::filesystem::rename(QFileInfo(from).filesystemFilePath(), QFileInfo(to).filesystemFilePath(), error);
    return error;
}

/// Errors name `shownPath`, which is where the user asked the file to go.
void writeAtomically(const QString& path, const QString& shownPath, const std::function<void(QIODevice&)>& write)
{
    QSaveFile file(path);
    const auto failure = [&] { return OutputFailure(shownPath, u"cannot write the file: "_s + file.errorString()); };
    if (!file.open(QIODevice::WriteOnly))
        throw failure();
    try {
        write(file);
    } catch (const Failure&) {
        if (file.error() != QFileDevice::NoError)
            throw failure();
        throw;
    }
    // Qt 6.4's commit() replaces the old file even if its own last flush fails.
    if (!file.flush() || !file.commit())
        throw failure();
}

} // namespace

OutputFailure::OutputFailure(const QString& path, const QString& cause)
    : Failure(printable(QDir::toNativeSeparators(path)), cause)
{
}

void requireRoomFor(const QString& path, Existing existing)
{
    const QFileInfo info(path);
    if (info.exists() && !info.isFile())
        throw OutputFailure(path, info.isDir() ? u"this is a folder, not a file"_s : u"this is not an ordinary file"_s);
    if (existing == Existing::Refuse && (info.exists() || info.isSymLink()))
        throw OutputExists(path, u"the file exists; --force replaces it"_s);
}

void requireOtherThan(const QStringList& models, const QString& path)
{
    for (const QString& model : models) {
        if (QFileInfo::exists(path) && QFileInfo(path) == QFileInfo(model))
            throw OutputFailure(path, u"the output would replace a file that it is about"_s);
    }
}

void saveFile(const QString& path, Existing existing, const std::function<void(QIODevice&)>& write)
{
    requireRoomFor(path, existing);
    makeFolder(QFileInfo(path).path());
    writeAtomically(path, path, write);
}

void saveDocument(const SourceDocument& document, const QString& path, Existing existing, Progress& progress)
{
    progress.beginStage(u"Writing"_s);
    saveFile(path, existing, [&](QIODevice& device) { document.write(device, progress); });
}

QStringList saveOutputs(const std::vector<ConversionOutput>& outputs, const QString& folder, Existing existing,
                        Progress& progress)
{
    requirePlainNames(outputs);
    QStringList paths;
    for (const ConversionOutput& output : outputs) {
        paths << QDir(folder).filePath(output.fileName);
        requireRoomFor(paths.back(), existing);
    }
    makeFolder(folder);
    const QTemporaryDir stage(QDir(folder).filePath(u".irscope-XXXXXX"_s));
    if (!stage.isValid())
        throw OutputFailure(folder, u"cannot write into the folder: "_s + stage.errorString());
    const auto fresh = [&](qsizetype file) { return stage.filePath(u"new-%1"_s.arg(file)); };
    const auto backup = [&](qsizetype file) { return stage.filePath(u"old-%1"_s.arg(file)); };

    progress.beginStage(u"Writing"_s);
    for (qsizetype file = 0; file < paths.size(); ++file) {
        progress.report(file, paths.size());
        writeAtomically(fresh(file), paths[file],
                        [&](QIODevice& device) { outputs[file].document->write(device, progress); });
        if (QFile old(paths[file]); old.exists() && !old.copy(backup(file)))
            throw OutputFailure(paths[file], u"cannot keep a copy of the old file: "_s + old.errorString());
    }
    for (qsizetype file = 0; file < paths.size(); ++file) {
        const std::error_code error = moveOver(fresh(file), paths[file]);
        if (!error)
            continue;
        for (qsizetype done = 0; done < file; ++done) {
            if (QFile::exists(backup(done)))
                moveOver(backup(done), paths[done]);
            else
                QFile::remove(paths[done]);
        }
        throw OutputFailure(paths[file], u"cannot write the file: "_s + QString::fromStdString(error.message()));
    }
    return paths;
}

QString fileNameFor(const SourceDocument& document, const QString& sourcePath)
{
    const QFileInfo source(sourcePath);
    const QString suffix = document.fileSuffix();
    return suffix.isEmpty() ? source.fileName() : source.completeBaseName() + u'.' + suffix;
}

} // namespace irscope

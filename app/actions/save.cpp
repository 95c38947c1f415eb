#include "app/actions/save.h"

#include "model/analysis/npy.h"
#include "model/catalog/model_files.h"
#include "model/core/text.h"

#include <QFileInfo>

namespace irscope {
namespace {

constexpr qint64 kBytesACopyStep = 4 << 20;

/// Names come from inside a stranger's file.
void requirePlainName(const QString& name)
{
    if (name.isEmpty() || name == u"." || name == u".." || name.contains(u'/') || name.contains(u'\\')
        || name.contains(u'\0'))
        throw Failure(u"\"%1\" cannot be the name of an output file"_s.arg(printable(name)));
}

void copyInto(QIODevice& device, const QString& original)
{
    QFile file(original);
    QByteArray chunk(kBytesACopyStep, Qt::Uninitialized);
    qint64 count = file.open(QIODevice::ReadOnly | QIODevice::Unbuffered) ? 1 : -1;
    while (count > 0 && (count = file.read(chunk.data(), chunk.size())) > 0)
        writeAll(device, viewOf(chunk).substr(0, count));
    if (count < 0)
        throw Failure(printable(original), u"cannot be read: "_s + file.errorString());
}

} // namespace

QStringList filesOfModel(const QString& path, const SourceDocument& document)
{
    return QStringList{path} + filesBelongingTo(document);
}

std::vector<OutputFile> outputFilesOf(const SourceDocument& document, const QString& path, Progress& progress)
{
    const QFileInfo own(path);
    std::vector<OutputFile> files;
    for (DocumentFile& file : document.filesAs(own.fileName(), progress)) {
        if (!files.empty())
            requirePlainName(file.name);
        files.push_back({files.empty() ? path : pathIn(own.path(), file.name), std::move(file.write)});
    }
    return files;
}

std::vector<OutputFile> outputFilesOf(const std::vector<ConversionOutput>& outputs, const QString& folder,
                                      Progress& progress)
{
    std::vector<OutputFile> files;
    std::vector<OutputFile> referred;
    files.reserve(outputs.size());
    for (const ConversionOutput& output : outputs) {
        requirePlainName(output.fileName);
        const std::vector<OutputFile> own = outputFilesOf(*output.document, pathIn(folder, output.fileName), progress);
        files.push_back(own.front());
        referred.insert(referred.end(), own.begin() + 1, own.end());
    }
    files.insert(files.end(), referred.begin(), referred.end());
    return files;
}

OutputFile copyOfFile(const QString& original, const QString& path)
{
    return {path, [original](QIODevice& device) { copyInto(device, original); }};
}

void saveDocument(const SourceDocument& document, const QString& path, const Overwrite& overwrite, Progress& progress)
{
    progress.beginStage(u"Writing"_s);
    writeFiles(outputFilesOf(document, path, progress), overwrite, progress);
}

QStringList saveOutputs(const std::vector<ConversionOutput>& outputs, const QString& folder, const Overwrite& overwrite,
                        Progress& progress)
{
    progress.beginStage(u"Writing"_s);
    const std::vector<OutputFile> files = outputFilesOf(outputs, folder, progress);
    writeFiles(files, overwrite, progress);
    return pathsOf(files);
}

void saveTensor(const Tensor& tensor, const QString& path, const Overwrite& overwrite, Progress& progress)
{
    writeFiles({{path, [&](QIODevice& device) { writeNpy(tensor, device, progress); }}}, overwrite, progress);
}

QStringList pathsOf(const std::vector<OutputFile>& files)
{
    QStringList paths;
    for (const OutputFile& file : files)
        paths << file.path;
    return paths;
}

QString fileNameFor(const SourceDocument& document, const QString& sourcePath)
{
    const QFileInfo source(sourcePath);
    const QString suffix = document.fileSuffix();
    return suffix.isEmpty() ? source.fileName() : source.completeBaseName() + u'.' + suffix;
}

} // namespace irscope

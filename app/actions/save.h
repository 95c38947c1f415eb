#pragma once

#include "app/actions/file_writer.h"
#include "app/actions/paths.h"
#include "model/document/conversion.h"

namespace irscope {

struct Tensor;

/// The file at the path, and those that belong with its document, which no other output may replace.
QStringList filesOfModel(const QString& path, const SourceDocument& document);

/// These refer to the documents until they are written. The documents' own files come first, and then those that they
/// refer to. They throw Failure for a name that would leave the folder.
std::vector<OutputFile> outputFilesOf(const SourceDocument& document, const QString& path, Progress& progress);
std::vector<OutputFile> outputFilesOf(const std::vector<ConversionOutput>& outputs, const QString& folder,
                                      Progress& progress);
OutputFile copyOfFile(const QString& original, const QString& path);

/// These throw Failure.
void saveDocument(const SourceDocument& document, const QString& path, const Overwrite& overwrite, Progress& progress);
/// Gives the files' paths.
QStringList saveOutputs(const std::vector<ConversionOutput>& outputs, const QString& folder, const Overwrite& overwrite,
                        Progress& progress);
/// As .npy.
void saveTensor(const Tensor& tensor, const QString& path, const Overwrite& overwrite, Progress& progress);

QStringList pathsOf(const std::vector<OutputFile>& files);
/// The source's file name, with the extension that the document wants.
QString fileNameFor(const SourceDocument& document, const QString& sourcePath);

} // namespace irscope

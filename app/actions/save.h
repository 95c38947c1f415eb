#pragma once

#include "model/document/conversion.h"

#include <functional>

namespace irscope {

/// A failure whose place is the output's path, so that nobody blames the source for it.
class OutputFailure : public Failure {
public:
    OutputFailure(const QString& path, const QString& cause);
};

class OutputExists : public OutputFailure {
public:
    using OutputFailure::OutputFailure;
};

enum class Existing { Refuse, Replace };

/// Throws OutputFailure if the path could not be saved to because of what is there.
void requireRoomFor(const QString& path, Existing existing);
/// For a picture, a report or another format, which must never take the place of its model. Throws Failure.
void requireOtherThan(const QStringList& models, const QString& path);

/// Creates the folder. The old file stays whole unless the new one is complete. Throws Failure.
void saveFile(const QString& path, Existing existing, const std::function<void(QIODevice&)>& write);
void saveDocument(const SourceDocument& document, const QString& path, Existing existing, Progress& progress);
/// Writes all the outputs into the folder, or none, and gives their paths. Throws Failure.
QStringList saveOutputs(const std::vector<ConversionOutput>& outputs, const QString& folder, Existing existing,
                        Progress& progress);

/// The source's file name, with the extension that the document wants.
QString fileNameFor(const SourceDocument& document, const QString& sourcePath);

} // namespace irscope

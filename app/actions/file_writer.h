#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"

#include <QStringList>

#include <functional>
#include <vector>

class QIODevice;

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

/// What a save may replace.
struct Overwrite {
    Existing existing;
    /// Never, such as the model that the output is made from, and its weights. A folder stands for its files.
    QStringList except;
};

struct OutputFile {
    QString path;
    /// It may ignore the device's errors, as Qt's PDF and SVG writers do: the device keeps the first.
    std::function<void(QIODevice&)> write;
};

/// Throws OutputFailure if the path could not be saved to because of what is there.
void requireRoomFor(const QString& path, const Overwrite& overwrite);

/// The one way to the disk. Writes all the files, with their folders, or leaves everything as it was. A file that is
/// replaced keeps its mode, and a symbolic link to it stays one. Throws Failure, or Cancelled.
void writeFiles(const std::vector<OutputFile>& files, const Overwrite& overwrite, Progress& progress);

/// Flush is the write that empties the buffer at the end, and Link gives the complete file its hidden name.
enum class WriteStage { Folder, Create, Mode, Write, Flush, Sync, Link, Close, Backup, Rename, Restore };
/// For tests. It is asked before each system call, and gives the errno with which that is to fail, or 0.
void setWriteFaults(std::function<int(WriteStage)> faults);

} // namespace irscope

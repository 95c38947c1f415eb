#pragma once

#include "app/actions/open.h"
#include "app/actions/output_folder.h"
#include "model/verify/verification.h"

namespace irscope {

/// The files, and those below the folders, each once. Hidden files and all below `outputFolder` are left out.
std::vector<BatchFile> listBatch(const QStringList& paths, const QString& outputFolder, Progress& progress);
/// Names each file by its path below the folder that holds them all, and gives that folder.
QString nameBatchFiles(std::span<BatchFile> files);

/// Finds the file's format and what applies to it, and chooses the usual conversion. Throws only Cancelled.
void surveyFile(BatchFile& file, Progress& progress);

/// Which results are run beside their sources before they are written, and how.
struct BatchVerification {
    enum class Scope { None, WrittenPrograms, All };

    Scope scope = Scope::WrittenPrograms;
    VerifyOptions options;
    /// Why to refuse a file whose result is not to be run, if the user has given something for that run.
    QString refusalWithoutRun;
};

struct BatchRun {
    BatchSettings settings;
    OperatorsPtr operators;
    Overwrite overwrite;
    /// Null if there is one file, whose result goes to `soleOutput`.
    std::shared_ptr<OutputFolder> folder;
    QString soleOutput;
    BatchVerification verification;
    /// Where the report is to go afterwards, if there is one.
    QString report;
    ReadOptions readOptions; ///< for every file; where the conversion cannot follow them, for the run alone
};

struct SavedResult {
    ConversionResult result;
    QStringList paths; ///< of the result's outputs; empty unless it was converted
    std::optional<Verification> verification;
};

/// Reads, converts and saves. What goes wrong becomes the file's outcome, so it throws only Cancelled.
SavedResult convertFile(BatchFile& file, const BatchRun& run, Progress& progress);

} // namespace irscope

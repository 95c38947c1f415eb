#include "app/actions/batch.h"

#include "app/actions/convert.h"
#include "app/actions/verify.h"
#include "model/catalog/catalog.h"
#include "model/catalog/model_files.h"
#include "model/catalog/related_files.h"
#include "model/containers/database_upgrade.h"
#include "model/core/natural_order.h"
#include "model/core/text.h"
#include "model/document/format_title.h"
#include "model/formats/tvm/text/text_document.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"

#include <QDir>
#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

using State = BatchFile::State;

QStringList sortedFilesBelow(const QString& folder, const QString& outputFolder, Progress& progress)
{
    QStringList files = listFilesBelow(folder, outputFolder, progress);
    std::sort(files.begin(), files.end(), naturalOrder());
    return files;
}

ReadFile readAndDescribe(BatchFile& file, Progress& progress, ReadOptions options = {})
{
    if (QFileInfo(file.path).isDir() && (file.isFromFolder || !options.modules.wanted))
        throw Failure(u"the folder cannot be read"_s);
    options.modules.skipsArchivesAndLogs = file.isFromFolder;
    options.modules.isOptional = file.isFromFolder;
    ReadFile read = readFile(file.path, progress, options);
    if (const auto& tables = read.origin.collection;
        tables && tables->files.indexOf(file.path) > 0 && (file.isFromFolder || !options.modules.wanted)) {
        throw UnknownFormat(u"these are tuning records, which stay as they are, and their workloads are in "_s
                            + printable(QFileInfo(tables->files.front()).fileName()));
    }
    file.format = read.document->formatName();
    file.version = read.document->version().value_or(QString());
    file.companions = filesBelongingTo(*read.document);
    file.applicable = conversions();
    std::erase_if(file.applicable,
                  [&](const Conversion* each) { return !unsupportedReason(*each, *read.document).isEmpty(); });
    file.choose(file.conversion ? file.conversion : usualConversion(*read.document));
    return read;
}

/// Keeps one file's failure from the others.
void attempt(BatchFile& file, const std::function<void()>& work)
{
    const auto end = [&](State state, Diagnostic cause, bool blamesOutput = false) {
        file.outcome = {.state = state, .cause = std::move(cause), .blamesOutput = blamesOutput};
    };
    try {
        work();
    } catch (const Cancelled&) {
        throw;
    } catch (const UnknownFormat& failure) {
        if (file.isFromFolder) // without the list of formats, which would follow each stray file
            end(State::Skipped, {.message = failure.diagnostic().message.section(u';', 0, 0)});
        else
            end(State::Failed, failure.diagnostic());
    } catch (const BeyondUsualTarget& failure) {
        end(file.isFromFolder ? State::Skipped : State::Failed, failure.diagnostic());
    } catch (const OutputExists& failure) {
        end(State::Blocked, failure.diagnostic(), true);
    } catch (const OutputFailure& failure) {
        end(State::Failed, failure.diagnostic(), true);
    } catch (const Failure& failure) {
        end(State::Failed, failure.diagnostic());
    } catch (const std::bad_alloc&) {
        end(State::Failed, {.message = u"there is not enough memory"_s});
    } catch (const std::exception& error) {
        end(State::Failed, {.message = u"internal error: "_s + QString::fromUtf8(error.what())});
    }
}

BatchFile::Outcome outcomeOf(const Conversion& conversion, const ConversionResult& result)
{
    BatchFile::Outcome outcome{.state = State::Converted, .notes = result.notes};
    if (conversion.replacesSource()) {
        outcome.made = formatAndVersion(*result.outputs.front().document);
    } else {
        outcome.made = counted(std::ssize(result.outputs), u"file"_s);
    }
    for (const ConversionOutput& output : result.outputs) {
        if (output.changes)
            std::ranges::copy(output.changes->groups(), std::back_inserter(outcome.changes));
    }
    return outcome;
}

/// An upgrade takes a database whole, unless one workload is asked for. Null otherwise.
const containers::Database* wholeDatabase(const BatchFile& file, const ReadFile& read, const BatchRun& run)
{
    return file.conversion == &tvmUpgrade() && !run.readOptions.modules.wanted
               ? dynamic_cast<const containers::Database*>(read.origin.collection.get())
               : nullptr;
}

/// The file under the name that its result is to have.
BatchFile namedForResult(BatchFile file, const ReadFile& read, const BatchRun& run)
{
    if (const containers::Database* database = wholeDatabase(file, read, run))
        file.path = database->workloadsPath();
    else if (read.origin.collection)
        file.path = pathIn(file.path, read.origin.collection->modules[read.origin.module].fileName);
    return file;
}

/// A result with all that goes with it, and where.
struct Placement {
    QString place; ///< the file, or an export's folder
    std::vector<OutputFile> files;
    Overwrite overwrite;
    QString copiedWeights;
    bool leavesWeights = false; ///< the result needs them, and they are neither in it nor beside it
};

Placement placeResult(const BatchFile& file, const ReadFile& read, const ConversionResult& result, const BatchRun& run,
                      Progress& progress)
{
    const bool isExport = !file.conversion->replacesSource();
    const SourceDocument& made = *result.outputs.front().document;
    const bool keepsFormat = !isExport && made.formatId() == read.document->formatId();
    const bool keepsWeights = keepsFormat || (!isExport && relay_text::comesFromText(made));
    const QString weights = run.folder && keepsWeights ? read.attached : QString();
    const BatchFile named = namedForResult(file, read, run);
    Placement placed{.place = run.folder ? run.folder->placeFor(named, result, weights) : run.soleOutput,
                     .overwrite = run.overwrite};
    placed.leavesWeights = keepsWeights && !run.folder && !read.attached.isEmpty()
                           && !isSameFile(weightsPlaceFor(placed.place, read.attached), read.attached);
    placed.overwrite.except << file.companions;
    if (!keepsFormat || read.origin.collection)
        placed.overwrite.except << file.path << read.origin.files();
    if (read.origin.collection && named.path == file.path) // a whole database may take its own place
        placed.overwrite.except.removeAll(file.path);
    if (isExport)
        placed.files = outputFilesOf(result.outputs, placed.place, progress);
    else
        placed.files = outputFilesOf(made, placed.place, progress);
    const QStringList own = pathsOf(placed.files);
    if (const QString beside = weightsPlaceFor(placed.place, weights);
        !weights.isEmpty() && !isSameFile(beside, weights)) {
        placed.files.push_back(read.origin.weights ? outputFilesOf(*read.origin.weights, beside, progress).front()
                                                   : copyOfFile(weights, beside));
        placed.copiedWeights = weights;
    }
    if (std::ranges::any_of(placed.files, [&](const OutputFile& each) { return isSameFile(each.path, run.report); }))
        throw OutputFailure(run.report, u"the report needs a file of its own, and a result has this name"_s);
    if (run.folder)
        run.folder->claim(named, own.mid(isExport ? 0 : 1));
    return placed;
}

/// Throws Failure for a result that computes something else.
void heed(const Verification& verification, std::vector<Diagnostic>& notes)
{
    if (verification.verdict == Verification::Verdict::Differ)
        throw Failure(u"nothing is written, since the result does not compute what the source does: "_s
                      + verification.text);
    if (verification.verdict == Verification::Verdict::CannotTell)
        notes.push_back({Severity::Warning, u"not verified"_s, verification.text.section(u": "_s, 1)});
    std::ranges::copy_if(verification.notes, std::back_inserter(notes), [](const Diagnostic& note) {
        return note.severity != Severity::Note || !note.remedy.isEmpty();
    });
}

/// Converts, and verifies if the run asks for that. `read` may be read again, with the user's weights.
ConversionResult convertAndVerify(const BatchFile& file, ReadFile& read, const BatchRun& run,
                                  std::optional<Verification>& verification, Progress& progress)
{
    using Scope = BatchVerification::Scope;
    const Conversion& conversion = *file.conversion;
    const ConversionSettings settings = run.settings.value(conversion.id());
    const ReadOptions& added = run.readOptions;
    const bool isProgram = writesProgram(conversion, *read.document, settings);
    const bool verifies =
        run.verification.scope == Scope::All || (isProgram && run.verification.scope == Scope::WrittenPrograms);
    const bool isAddedToResult = isProgram || followsShapes(conversion);
    if (!verifies && !run.verification.refusalWithoutRun.isEmpty())
        throw Failure(run.verification.refusalWithoutRun);
    if (!verifies && !isAddedToResult && (!added.paramsPath.isEmpty() || !added.overrides.isEmpty())) {
        throw Failure(u"this conversion keeps the file's own shapes and weights, so --params, --shape and --dim go "
                      "with it only for --verify"_s);
    }
    if (const containers::Database* database = wholeDatabase(file, read, run)) {
        const auto upgrade = [&](const DocumentPtr& workload) {
            return convert(conversion, workload, settings, *run.operators, progress);
        };
        ConversionResult result = upgradeWorkloads(*database, upgrade, progress);
        if (verifies)
            heed(verification.emplace(Verification{.text = u"cannot tell: a database's workloads are not run"_s}),
                 result.notes);
        return result;
    }
    if (isAddedToResult && !added.paramsPath.isEmpty() && read.attached != added.paramsPath)
        read = readFile(file.path, progress, added);
    const auto openSource = [&] {
        return isAddedToResult || added.paramsPath.isEmpty()
                   ? takeSnapshot(read.document, run.operators, {}, progress, added.overrides)
                   : openFile(file.path, run.operators, progress, added);
    };
    // The writer and the run share one drawing and one lifting.
    SnapshotPtr source = isProgram && verifies ? openSource() : nullptr;
    ConversionResult result = source ? convert(conversion, *source, settings, progress)
                                     : convert(conversion, read.document, settings, *run.operators, progress,
                                               isAddedToResult ? added.overrides : program::ShapeOverrides());
    result.notes.insert(result.notes.begin(), read.notes.begin(), read.notes.end());
    if (verifies) {
        const DocumentPtr meant = isProgram ? documentToLift(conversion, read.document, settings, progress) : nullptr;
        if (meant && meant != read.document)
            source = takeSnapshot(meant, run.operators, {}, progress, added.overrides);
        verification = verifyConversion(source ? source : openSource(), result, run.verification.options, progress);
        heed(*verification, result.notes);
    }
    return result;
}

} // namespace

std::vector<BatchFile> listBatch(const QStringList& paths, const QString& outputFolder, Progress& progress)
{
    progress.beginStage(u"Listing the files"_s);
    std::vector<BatchFile> files;
    QSet<QString> seen;
    const auto add = [&](BatchFile file) {
        const QString place = QDir::cleanPath(QFileInfo(file.path).absoluteFilePath());
        if (!seen.contains(place) || hasLostBytes(place)) // two such names can read the same
            files.push_back(std::move(file));
        seen.insert(place);
    };
    for (const QString& path : paths) {
        if (!QFileInfo(path).isDir()) {
            add({.path = path});
            continue;
        }
        // As cp does, a folder among others keeps its name.
        const QString folder = QDir::cleanPath(QFileInfo(path).absoluteFilePath());
        const QDir base(paths.size() > 1 ? QFileInfo(folder).path() : folder);
        for (const QString& found : sortedFilesBelow(path, outputFolder, progress)) {
            const QString below = base.relativeFilePath(QFileInfo(found).absoluteFilePath());
            add({.path = found, .subfolder = below.section(u'/', 0, -2), .isFromFolder = true});
        }
    }
    nameBatchFiles(files);
    return files;
}

QString nameBatchFiles(std::span<BatchFile> files)
{
    QString common;
    for (BatchFile& file : files) {
        file.name = QDir::cleanPath(QFileInfo(file.path).absoluteFilePath());
        if (&file == files.data())
            common = file.name.left(file.name.lastIndexOf(u'/') + 1);
        while (!file.name.startsWith(common))
            common.truncate(common.chopped(1).lastIndexOf(u'/') + 1);
    }
    for (BatchFile& file : files)
        file.name.remove(0, common.size());
    return common;
}

void surveyFile(BatchFile& file, Progress& progress)
{
    attempt(file, [&] { readAndDescribe(file, progress); });
}

SavedResult convertFile(BatchFile& file, const BatchRun& run, Progress& progress)
{
    SavedResult saved;
    QString place;
    QString obstacle; // the weights' place, if only that can be taken
    attempt(file, [&] {
        if (const QString model = run.folder ? run.folder->copiedWith(file.path) : QString(); !model.isEmpty()) {
            file.outcome = {.state = State::Skipped, .cause = {.message = u"these weights went with "_s + model}};
            return;
        }
        const bool takesWeights = file.conversion && followsShapes(*file.conversion);
        ReadFile read =
            readAndDescribe(file, progress,
                            takesWeights ? run.readOptions
                                         : ReadOptions{.modules = run.readOptions.modules,
                                                       .release = run.readOptions.release,
                                                       .upgradesFromRelease = run.readOptions.upgradesFromRelease});
        if (!file.conversion)
            return;
        const Conversion& conversion = *file.conversion;
        if (const QString reason = unsupportedReason(conversion, *read.document);
            file.isFromFolder && !reason.isEmpty()) {
            file.outcome = {.state = State::Skipped, .cause = {.message = reason}};
            return;
        }
        ConversionResult result = convertAndVerify(file, read, run, saved.verification, progress);
        const Placement placed = placeResult(file, read, result, run, progress);
        place = placed.place;
        if (!placed.copiedWeights.isEmpty() && !QFileInfo::exists(place))
            obstacle = placed.files.back().path;
        progress.beginStage(u"Writing"_s);
        writeFiles(placed.files, placed.overwrite, progress);
        const QStringList written = pathsOf(placed.files);
        if (!placed.copiedWeights.isEmpty()) {
            run.folder->noteCopied(placed.copiedWeights, file.name);
            result.notes.push_back(
                {Severity::Note,
                 {},
                 u"its weights are copied beside the result, as "_s + printable(QFileInfo(written.back()).fileName())});
        }
        if (placed.leavesWeights) {
            const QString where = read.origin.weights ? u"the archive"_s : printable(read.attached);
            result.notes.push_back({.severity = Severity::Note,
                                    .message = u"the weights stay in %1, and are not part of the result"_s.arg(where),
                                    .remedy = u"with -o FOLDER/ they are written beside it"_s});
        }
        file.outcome = outcomeOf(conversion, result);
        file.outcome.written = written;
        saved.paths = written.first(std::ssize(result.outputs));
        saved.result = std::move(result);
    });
    if (saved.verification) {
        file.outcome.verdict = verdictName(saved.verification->verdict);
        file.outcome.verdictText = saved.verification->text;
    }
    if (file.outcome.state == State::Blocked && !obstacle.isEmpty())
        place = obstacle;
    if (file.outcome.state == State::Blocked && !place.isEmpty() && isSameFile(place, file.path)) {
        file.outcome.isBlockedBySource = true;
        file.outcome.cause.message += u", although it is the source itself"_s;
    }
    if (file.outcome.state == State::Converted || file.outcome.state == State::Blocked) {
        file.outcome.output = place;
        file.outcome.outputName =
            run.folder ? QDir(run.folder->path()).relativeFilePath(QFileInfo(place).absoluteFilePath()) : place;
    }
    return saved;
}

} // namespace irscope

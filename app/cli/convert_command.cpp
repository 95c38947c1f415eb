#include "app/actions/batch.h"
#include "app/actions/report.h"
#include "app/cli/change_printer.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/placement_printer.h"
#include "app/cli/run_flags.h"
#include "model/catalog/catalog.h"
#include "model/core/parallel.h"
#include "model/core/text.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"

#include <QFileInfo>

#include <algorithm>

namespace irscope {
namespace {

using State = BatchFile::State;

const QString kTo = u"to"_s;
const QString kReport = u"report"_s;
const QString kListChanges = u"list-changes"_s;
const QString kVerify = u"verify"_s;
const QString kNoVerify = u"no-verify"_s;

/// Every conversion but the upgrade, which has a command of its own.
std::vector<const Conversion*> targets()
{
    std::vector<const Conversion*> others = conversions();
    std::erase(others, &tvmUpgrade());
    return others;
}

QString targetNames()
{
    QStringList names;
    for (const Conversion* target : targets())
        names << target->id();
    return names.join(u'|');
}

void appendFlags(const Conversion& conversion, const QString& prefix, std::vector<Flag>& flags)
{
    for (const ConversionOption& option : conversion.options(nullptr, {})) {
        QStringList values;
        for (const ConversionOption::Choice& choice : option.choices)
            values << choice.value;
        values.removeAll(QString());
        QString help = prefix + option.help;
        if (values.size() > 4 && !help.contains(values.front()))
            help += u" From %1 to %2."_s.arg(values.front(), values.back());
        if (!option.isSwitch && !option.defaultValue.isEmpty())
            help += u" Default: %1."_s.arg(option.defaultValue);
        const QString valueName = values.isEmpty() || values.size() > 4 ? u"VALUE"_s : values.join(u'|');
        flags.push_back({option.flag, option.isSwitch ? QString() : valueName, help});
    }
}

void appendCommonFlags(std::vector<Flag>& flags)
{
    flags.insert(flags.end(),
                 {{kListChanges, {}, u"List every single change, with before and after."_s},
                  {kReport, u"FILE"_s, u"Write each file's outcome as .html, .pdf, .md, .csv or .json."_s, true},
                  forceFlag(),
                  jsonFlag(),
                  {kVerify,
                   {},
                   u"Run each result beside its source, and do not write one that computes something else. "
                   "This is the default for ONNX, for Marvell from a plain model, and from Relay to Relax."_s},
                  {kNoVerify, {}, u"Do not run a result that is verified by default."_s}});
    for (Flag flag : verifyFlags()) {
        flag.help.prepend(u"For verifying. "_s);
        flags.push_back(std::move(flag));
    }
}

BatchVerification verificationOf(const Invocation& invocation)
{
    using Scope = BatchVerification::Scope;
    const bool isAsked = invocation.flags.contains(kVerify);
    const bool isDeclined = invocation.flags.contains(kNoVerify);
    if (isAsked && isDeclined)
        throw UsageError(u"--%1 and --%2 contradict each other"_s.arg(kVerify, kNoVerify));
    QString refusal;
    for (const Flag& flag : verifyFlags()) {
        if (invocation.flags.contains(flag.name) && refusal.isEmpty())
            refusal = u"--%1 goes with --%2"_s.arg(flag.name, kVerify);
    }
    if (isDeclined && !refusal.isEmpty())
        throw UsageError(refusal);
    return {isAsked      ? Scope::All
            : isDeclined ? Scope::None
                         : Scope::WrittenPrograms,
            verifyOptionsOf(invocation), refusal};
}

ConversionSettings settingsFor(const Conversion& conversion, const Invocation& invocation)
{
    ConversionSettings settings;
    for (const ConversionOption& option : conversion.options(nullptr, {})) {
        if (invocation.flags.contains(option.flag))
            settings.insert(option.flag, invocation.flags.value(option.flag));
    }
    return settings;
}

/// Prints what was written, or gives it as JSON.
QJsonArray describe(const Invocation& invocation, const SavedResult& saved, bool isOneOfMany)
{
    const auto& [result, paths, verification] = saved;
    const bool listsEach = invocation.flags.contains(kListChanges);
    const bool isBrief = isOneOfMany || paths.size() > 1;
    if (const DevicePlacement* placement = placementIn(result); placement && !isOneOfMany && !invocation.wantsJson())
        printPlacement(u"Marvell takes"_s, *placement);
    QJsonArray outputs;
    for (qsizetype file = 0; file < paths.size(); ++file) {
        const ConversionOutput& output = result.outputs[file];
        const std::optional<QString> version = output.document->version();
        if (invocation.wantsJson()) {
            outputs << QJsonObject{{u"path"_s, paths[file]},
                                   {u"format"_s, output.document->formatId()},
                                   {u"version"_s, version ? *version : QJsonValue()},
                                   {u"changes"_s, changesAsJson(output.changes.get(), listsEach)}};
            continue;
        }
        if (listsEach || !isBrief)
            printChanges(output.changes.get(), listsEach);
        QString what = output.document->formatName() + (version ? u' ' + *version : QString());
        if (output.changes)
            what += u", "_s + counted(changeCount(output.changes.get()), u"change"_s);
        printLine(u"Wrote %1 (%2)"_s.arg(paths[file], what));
    }
    if (!invocation.wantsJson() && !paths.isEmpty() && verification
        && verification->verdict == Verification::Verdict::Agree)
        printLine(u"Verified: "_s + verification->text);
    return outputs;
}

/// Says on standard error what there is to say about the file, and gives the same as JSON.
QJsonObject tellOutcome(const BatchFile& file)
{
    const BatchFile::Outcome& outcome = file.outcome;
    const bool isError = outcome.state == State::Failed || outcome.state == State::Blocked;
    if (isError)
        complain((outcome.blamesOutput ? QString() : file.path + u": "_s) + outcome.cause.text());
    else if (outcome.state == State::Skipped)
        complain(u"%1: skipped: %2"_s.arg(file.path, outcome.cause.text()));
    printNotes(file.path, outcome.notes);
    return {{u"source"_s, file.path},
            {u"status"_s, stateName(outcome.state)},
            {u"error"_s, isError ? jsonOf(outcome.cause) : QJsonValue()},
            {u"notes"_s, jsonOf(outcome.notes)}};
}

/// Empty if none is asked for. A name that will not do is refused before any work is done.
QString reportPath(const Invocation& invocation)
{
    if (!invocation.flags.contains(kReport))
        return {};
    QString path = invocation.flags.value(kReport);
    try {
        reportFormatOf(path);
    } catch (const Failure& failure) {
        throw UsageError(u"--"_s + kReport, failure.diagnostic().message);
    }
    requireRoomFor(path, invocation.overwrite());
    return path;
}

/// Refuses a report in the place of a source or a result, and takes an earlier report out of the files.
void makeRoomForReport(const Conversion& conversion, const BatchRun& run, std::vector<BatchFile>& files,
                       Progress& progress)
{
    const bool keepsNames = std::ranges::any_of(
        routes(), [&](const Route& route) { return route.conversion == &conversion && route.source == route.result; });
    const auto isInTheWay = [&](BatchFile file) {
        const bool isAtReport = isSameFile(file.path, run.report);
        if (!isAtReport && !(run.folder && keepsNames && isSameFile(run.folder->usualPlaceFor(file), run.report)))
            return false;
        surveyFile(file, progress);
        return isAtReport ? file.mayBeModel() : std::ranges::count(file.applicable, &conversion) > 0;
    };
    if (isSameFile(run.report, run.soleOutput) || std::ranges::any_of(files, isInTheWay))
        throw UsageError(u"the report needs a file of its own, not "_s + run.report);
    std::erase_if(files, [&](const BatchFile& file) { return isSameFile(file.path, run.report); });
}

ExitStatus convertEach(const Conversion& conversion, const Invocation& invocation)
{
    const QString output = invocation.output();
    const QString report = reportPath(invocation);
    // With --module, a folder is an unpacked archive.
    const bool isOneModule = invocation.files.size() == 1 && invocation.readOptions.modules.wanted;
    const bool isBatch = invocation.files.size() > 1 || (QFileInfo(invocation.files.front()).isDir() && !isOneModule);
    BatchRun run{.settings = {{conversion.id(), settingsFor(conversion, invocation)}},
                 .operators = invocation.operators.get(),
                 .overwrite = invocation.overwrite(inputPaths(invocation)),
                 .soleOutput = output,
                 .verification = verificationOf(invocation),
                 .report = report,
                 .readOptions = invocation.readOptions};
    if (isBatch || (conversion.replacesSource() && (output.endsWith(u'/') || QFileInfo(output).isDir())))
        run.folder = std::make_shared<OutputFolder>(output);
    else if (conversion.replacesSource())
        requireRoomFor(output, run.overwrite);

    std::vector<BatchFile> files =
        isOneModule ? std::vector{BatchFile{invocation.files.front(), QFileInfo(invocation.files.front()).fileName()}}
                    : listBatch(invocation.files, output, invocation.progress);
    if (!report.isEmpty())
        makeRoomForReport(conversion, run, files, invocation.progress);
    if (run.folder)
        run.folder->protect(files);
    QJsonArray entries;
    for (BatchFile& file : files) {
        file.conversion = &conversion;
        SavedResult saved = convertFile(file, run, invocation.progress);
        const QJsonArray outputs = describe(invocation, saved, isBatch);
        QJsonObject entry = tellOutcome(file);
        entry.insert(u"outputs"_s, outputs);
        if (saved.verification || run.verification.scope == BatchVerification::Scope::All)
            entry.insert(u"verification"_s, saved.verification ? jsonOf(*saved.verification) : QJsonValue());
        entries << entry;
        flushOutput(); // an interrupt must not lose the word of what is written
        for (ConversionOutput& written : saved.result.outputs) {
            const qint64 size = changeCount(written.changes.get());
            letGoOf(std::make_shared<ConversionOutput>(std::move(written)), size);
        }
    }
    if (invocation.wantsJson())
        printJson({{u"files"_s, entries}});
    else if (isBatch)
        printLine(batchSummary(files));
    // An export's names show only when it has run.
    const bool isReportInTheWay = std::ranges::any_of(files, [&](const BatchFile& file) {
        return file.outcome.blamesOutput && file.outcome.cause.place == printable(report);
    });
    if (!report.isEmpty() && !isReportInTheWay)
        printNotes(report, saveBatchReport(files, run.settings, report, run.overwrite, invocation.progress));

    const qint64 failures = countIn(files, State::Failed) + countIn(files, State::Blocked);
    const bool foundNothing = !failures && !countIn(files, State::Converted);
    if (failures && isBatch)
        complain(u"%1 of %2 failed"_s.arg(failures).arg(counted(std::ssize(files), u"file"_s)));
    if (foundNothing)
        complain(u"%1: there is no file that this applies to"_s.arg(invocation.files.join(u", "_s)));
    return failures || foundNothing ? kFailed : kDone;
}

ExitStatus runConvert(const Invocation& invocation)
{
    const Conversion* chosen = findConversion(invocation.flags.value(kTo));
    if (!chosen || chosen == &tvmUpgrade())
        throw UsageError(u"--to takes %1; for a release of TVM, use irscope upgrade"_s.arg(targetNames()));
    const ConversionSettings own = settingsFor(*chosen, invocation);
    for (const Conversion* other : targets()) {
        for (const QString& flag : settingsFor(*other, invocation).keys()) {
            if (!own.contains(flag))
                throw UsageError(u"--%1 goes with --to %2, not %3"_s.arg(flag, other->id(), chosen->id()));
        }
    }
    return convertEach(*chosen, invocation);
}

} // namespace

Command upgradeCommand()
{
    std::vector<Flag> flags{outputFlag(u"The file to write. With several files or a folder of them, a folder."_s)};
    appendFlags(tvmUpgrade(), {}, flags);
    appendCommonFlags(flags);
    return {.name = u"upgrade"_s,
            .usage = u"FILE... [--to R] [--from R] [--rules upstream] -o OUT"_s,
            .summary = tvmUpgrade().description(),
            .flags = std::move(flags),
            .fileCount = 0,
            .run = [](const Invocation& invocation) { return convertEach(tvmUpgrade(), invocation); }};
}

Command convertCommand()
{
    std::vector<Flag> flags{outputFlag(u"The file to write, or the folder for an export or for several files."_s),
                            {kTo, targetNames(), {}}};
    for (const Conversion* target : targets()) {
        flags[1].help += u"%1, from %2: %3 "_s.arg(target->id(), sourcesText(*target), target->description());
        appendFlags(*target, u"For %1. "_s.arg(target->id()), flags);
    }
    appendCommonFlags(flags);
    return {.name = u"convert"_s,
            .usage = u"FILE... --to %1 -o OUT"_s.arg(targetNames()),
            .summary = u"Writes a model in another compiler's format."_s,
            .flags = std::move(flags),
            .fileCount = 0,
            .run = runConvert};
}

} // namespace irscope

#include "app/actions/convert.h"
#include "app/cli/change_printer.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "model/core/text.h"
#include "model/formats/catalog.h"
#include "model/upgrade/tvm_upgrade.h"

#include <QFileInfo>

#include <algorithm>

namespace irscope {
namespace {

const QString kTo = u"to"_s;
const QString kListChanges = u"list-changes"_s;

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
        if (values.size() > 4)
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
                 {{kListChanges, {}, u"List every single change, with before and after."_s}, forceFlag(), jsonFlag()});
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
QJsonArray describe(const Invocation& invocation, const ConversionResult& result, const QStringList& paths)
{
    const bool listsEach = invocation.flags.contains(kListChanges);
    const bool isBrief = invocation.files.size() > 1 || paths.size() > 1;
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
    return outputs;
}

ExitStatus convertEach(const Conversion& conversion, const Invocation& invocation)
{
    const QString output = invocation.output();
    const ConversionSettings settings = settingsFor(conversion, invocation);
    const bool sharesFolder = invocation.files.size() > 1
                              || (conversion.replacesSource() && (output.endsWith(u'/') || QFileInfo(output).isDir()));
    if (!sharesFolder && conversion.replacesSource())
        requireRoomFor(output, invocation.existing());
    OutputFolder folder(output, invocation.existing());
    Progress& progress = invocation.progress;
    const auto save = [&](const QString& path, const ConversionResult& result) -> QStringList {
        if (sharesFolder)
            return folder.save(path, result, progress);
        if (!conversion.replacesSource())
            return saveOutputs(result.outputs, output, invocation.existing(), progress);
        saveDocument(*result.outputs.front().document, output, invocation.existing(), progress);
        return {output};
    };

    QJsonArray reports;
    qint64 failures = 0;
    for (const QString& path : invocation.files) {
        QJsonObject report{{u"source"_s, path}, {u"outputs"_s, QJsonArray()}, {u"error"_s, QJsonValue()}};
        QJsonArray notes;
        try {
            const ReadFile file = readFile(path, progress);
            ConversionResult result = convert(conversion, file.document, settings, *invocation.operators, progress);
            result.notes.insert(result.notes.begin(), file.notes.begin(), file.notes.end());
            report[u"outputs"_s] = describe(invocation, result, save(path, result));
            printNotes(path, result.notes);
            for (const Diagnostic& note : result.notes)
                notes << jsonOf(note);
        } catch (const Failure& failure) {
            complain(path, failure);
            report[u"error"_s] = jsonOf(failure.diagnostic());
            ++failures;
        }
        report[u"notes"_s] = notes;
        reports << report;
    }
    if (invocation.wantsJson())
        printJson({{u"files"_s, reports}});
    if (failures && invocation.files.size() > 1)
        complain(u"%1 of %2 failed"_s.arg(failures).arg(counted(invocation.files.size(), u"file"_s)));
    return failures ? kFailed : kDone;
}

ExitStatus runConvert(const Invocation& invocation)
{
    const Conversion* chosen = findConversion(invocation.flags.value(kTo));
    if (!chosen || chosen == &tvmUpgrade())
        throw UsageError(u"--to takes "_s + targetNames());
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
    std::vector<Flag> flags{outputFlag(u"The file to write. With several files, a folder."_s)};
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
        flags[1].help += u"%1: %2 "_s.arg(target->id(), target->description());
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

#include "app/cli/command_line.h"

#include "app/cli/console.h"
#include "app/cli/module_flags.h"
#include "app/settings.h"
#include "model/catalog/catalog.h"
#include "model/catalog/collections.h"
#include "model/core/text.h"
#include "model/registry/operator_registry.h"

#include <QCommandLineParser>
#include <QFileInfo>

#include <algorithm>

namespace irscope {
namespace {

const Flag kOperators{u"operators"_s, u"FILE"_s, u"Add operators or override their columns. May be repeated."_s, true};
const Flag kParams{u"params"_s, u"FILE"_s, u"Attach these weights, rather than a .params file beside the model."_s,
                   true};
const Flag kShape{u"shape"_s, u"NAME=SIZES"_s, u"Set an input's shape, as in data=1,3,224,224. May be repeated."_s};
const Flag kDim{u"dim"_s, u"NAME=SIZE"_s, u"Set a symbolic size, as in seq_len=128. May be repeated."_s};
const Flag kFromRelease{u"from"_s, u"RELEASE"_s, u"Read Relay text with the defaults of this TVM release."_s};
const Flag kHelpFlag{u"help"_s, {}, u"Show this help."_s};
const Flag kVersionFlag{u"version"_s, {}, u"Show the version."_s};
const QMap<QString, QString> kShortNames{{u"output"_s, u"o"_s}, {u"help"_s, u"h"_s}};
constexpr qsizetype kHelpIndent = 26;
constexpr qsizetype kHelpWidth = 80;

/// The upgrade has a --from of its own, for every file.
bool hasOwnFrom(const Command& command)
{
    return std::ranges::count(command.flags, kFromRelease.name, &Flag::name) > 0;
}

std::vector<Flag> flagsOf(const Command* command)
{
    std::vector<Flag> flags = command ? command->flags : std::vector{kVersionFlag};
    if (command)
        flags.insert(flags.end(), {moduleFlag(), kParams, kShape, kDim});
    if (command && !hasOwnFrom(*command))
        flags.push_back(kFromRelease);
    flags.insert(flags.end(), {kOperators, kHelpFlag});
    return flags;
}

/// Reads each NAME=VALUE of the flag. A name may hold "=" too.
template <typename Value>
QMap<QString, Value> assignmentsOf(const QCommandLineParser& parser, const Flag& flag, Value (*parse)(const QString&))
{
    QMap<QString, Value> values;
    for (const QString& given : parser.values(flag.name)) {
        const QString place = u"--%1 %2"_s.arg(flag.name, printable(given));
        const qsizetype sign = given.lastIndexOf(u'=');
        if (sign < 1)
            throw UsageError(place, u"write it as "_s + flag.valueName);
        if (values.contains(given.first(sign)))
            throw UsageError(place, u"this name is set twice"_s);
        try {
            values.insert(given.first(sign), parse(given.sliced(sign + 1)));
        } catch (const Failure& failure) {
            throw UsageError(place, failure.diagnostic().message);
        }
    }
    return values;
}

ReadOptions readOptionsOf(const QCommandLineParser& parser)
{
    const QStringList params = parser.values(kParams.name);
    if (params.size() > 1 || params.contains(QString()))
        throw UsageError(u"--params takes one file"_s);
    return {params.isEmpty() ? QString() : pathOnDisk(params.front()),
            {assignmentsOf(parser, kShape, program::parseSizes), assignmentsOf(parser, kDim, program::parseSize)}};
}

/// One file with --module may stand for both of a comparison.
void takeModules(CommandLine& line)
{
    const std::vector<Index> picked = modulesAmong(line.allValues.value(moduleFlag().name));
    const bool takesTwo = line.command->fileCount == 2 || line.flags.contains(u"against"_s);
    if (picked.size() > (takesTwo ? 2U : 1U))
        throw UsageError(u"--module is given more often than there are models"_s);
    if (picked.empty())
        return;
    line.readOptions.modules.wanted = picked.front();
    if (line.command->fileCount == 2 && line.files.size() == 1)
        line.files += line.files;
}

/// Removes the command's name from the arguments. Only --operators may stand before it.
const Command* takeCommand(QStringList& arguments)
{
    qsizetype position = 0;
    while (arguments.value(position).startsWith(u"--"_s + kOperators.name))
        position += arguments[position].contains(u'=') ? 1 : 2;
    const QString word = arguments.value(position);
    const auto found = std::ranges::find(commands(), word, &Command::name);
    if (found != commands().end()) {
        arguments.removeAt(position);
        return &*found;
    }
    if (!word.isEmpty() && std::ranges::all_of(word, [](QChar c) { return c.isLetter(); }) && !QFileInfo::exists(word))
        throw UsageError(u"\"%1\" is neither a command nor a file"_s.arg(word));
    return nullptr;
}

void printEntry(const QString& term, const QString& text)
{
    QString line = u"  "_s + term;
    if (line.size() >= kHelpIndent - 1)
        printLine(std::exchange(line, {}));
    line = line.leftJustified(kHelpIndent - 1);
    for (const QString& word : text.split(u' ', Qt::SkipEmptyParts)) {
        if (line.size() >= kHelpIndent && line.size() + word.size() >= kHelpWidth)
            printLine(std::exchange(line, QString(kHelpIndent - 1, u' ')));
        line += u' ' + word;
    }
    printLine(line);
}

void printFlags(const Command* command)
{
    printLine();
    printLine(u"Options:"_s);
    for (const Flag& flag : flagsOf(command)) {
        const QString shortName = kShortNames.value(flag.name);
        const QString names = (shortName.isEmpty() ? u"--"_s : u"-%1, --"_s.arg(shortName)) + flag.name;
        printEntry(flag.valueName.isEmpty() ? names : names + u' ' + flag.valueName, flag.help);
    }
}

} // namespace

const std::vector<Command>& commands()
{
    static const std::vector<Command> all{
        infoCommand(),     checkCommand(),  upgradeCommand(), convertCommand(), forecastCommand(), diffCommand(),
        runModelCommand(), verifyCommand(), bisectCommand(),  renderCommand(),  reportCommand(),   weightsCommand(),
    };
    return all;
}

CommandLine parseCommandLine(const QStringList& arguments)
{
    QStringList rest = arguments;
    CommandLine line{.command = takeCommand(rest)};
    QCommandLineParser parser;
    const std::vector<Flag> flags = flagsOf(line.command);
    for (const Flag& flag : flags) {
        QStringList names{flag.name};
        if (kShortNames.contains(flag.name))
            names << kShortNames.value(flag.name);
        parser.addOption({names, flag.help, flag.valueName});
    }
    if (!parser.parse(QStringList{u"irscope"_s} + rest))
        throw UsageError(parser.errorText().chopped(1));
    for (const Flag& flag : flags) {
        if (!parser.isSet(flag.name))
            continue;
        const QString value = flag.valueName.isEmpty() ? u"true"_s : parser.value(flag.name);
        if (flag.isPath && hasLostBytes(value))
            throw UsageError(u"the name after --%1 is not UTF-8"_s.arg(flag.name));
        line.flags.insert(flag.name, flag.isPath ? pathOnDisk(value) : value);
        line.allValues.insert(flag.name, parser.values(flag.name));
    }
    std::ranges::transform(parser.positionalArguments(), std::back_inserter(line.files), inputPath);
    std::ranges::transform(parser.values(kOperators.name), std::back_inserter(line.operatorFiles), pathOnDisk);
    if (line.command) {
        line.readOptions = readOptionsOf(parser);
        line.readOptions.release = parser.value(kFromRelease.name);
        line.readOptions.upgradesFromRelease = hasOwnFrom(*line.command);
        takeModules(line);
    }
    line.wantsHelp = line.flags.contains(kHelpFlag.name);
    line.wantsVersion = line.flags.contains(kVersionFlag.name);
    if (line.command && !line.wantsHelp
        && (line.files.isEmpty() || (line.command->fileCount && line.files.size() != line.command->fileCount))) {
        throw UsageError(u"usage: irscope %1 %2"_s.arg(line.command->name, line.command->usage));
    }
    return line;
}

ExitStatus runCommand(const CommandLine& line)
{
    Progress progress;
    Invocation invocation{
        line.files,       line.flags,    {}, progress, Settings().operatorFiles() + line.operatorFiles,
        line.readOptions, line.allValues};
    bool hasStarted = false;
    try {
        invocation.operators = std::async(std::launch::async, makeOperatorRegistry, invocation.operatorFiles);
        // A broken operator file stops the command before it does anything.
        if (!invocation.operatorFiles.isEmpty())
            invocation.operators.get();
        hasStarted = true;
        const ProgressLine progressLine(progress);
        const ExitStatus status = line.command->run(invocation);
        return finishOutput() ? status : kFailed;
    } catch (const Cancelled&) {
        complain(u"cancelled"_s);
    } catch (const UsageError& error) {
        complain(u"%1; see irscope %2 --help"_s.arg(error.diagnostic().text(), line.command->name));
    } catch (const Failure& failure) {
        // An operator file's failure names that file.
        hasStarted ? complain(line.files.front(), failure) : complain(failure.diagnostic().text());
    } catch (const std::bad_alloc&) {
        complain(line.files.front() + u": there is not enough memory"_s);
    }
    return kFailed;
}

void printHelp(const Command* command)
{
    if (command) {
        printLine(u"Usage: irscope %1 %2"_s.arg(command->name, command->usage));
        printLine(command->summary);
        return printFlags(command);
    }
    printLine(u"Usage: irscope [FILE...]          opens the window"_s);
    printLine(u"       irscope COMMAND FILE...    needs no display; COMMAND --help tells more"_s);
    printLine(u"Inspects, compares and converts the graphs that ML compilers serialize."_s);
    printLine();
    printLine(u"Commands:"_s);
    for (const Command& each : commands())
        printEntry(each.name, each.summary);
    printFlags(nullptr);
    printLine();
    printLine(u"Formats, recognised by content:"_s);
    for (const Format& format : formats())
        printEntry(format.id, format.name);
    printLine();
    printLine(u"Files with several modules, of which --module picks one:"_s);
    for (const auto& [kind, name] : containerNames())
        printEntry(kind, name);
    printLine();
    printLine(u"Conversions, and what each takes:"_s);
    for (const Conversion* conversion : conversions())
        printEntry(conversion->id(), sourcesText(*conversion));
    printLine();
    printLine(u"Exit status: 0 done; 1 problems or differences found; 2 could not do it."_s);
}

} // namespace irscope

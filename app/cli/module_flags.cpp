#include "app/cli/module_flags.h"

#include "app/actions/open_module.h"
#include "app/cli/console.h"
#include "model/core/text.h"
#include "views/modules/module_text.h"

#include <QJsonArray>

namespace irscope {
namespace {

constexpr Index kMostModulesPrinted = 200;

QJsonValue textOrNull(const QString& text)
{
    return text.isEmpty() ? QJsonValue() : text;
}

QJsonObject jsonOfModule(const containers::Module& module, containers::Kind kind)
{
    using Step = containers::PassStep;
    QJsonObject entry{{u"name"_s, module.name}};
    if (module.line)
        entry.insert(u"line"_s, module.line);
    if (kind == containers::Kind::Database || module.tuning) {
        const containers::Tuning tuning = module.tuning.value_or(containers::Tuning());
        entry.insert(u"version"_s, textOrNull(module.detail));
        entry.insert(u"records"_s, module.tuning ? tuning.records : QJsonValue());
        entry.insert(u"best_seconds"_s, tuning.bestSeconds ? *tuning.bestSeconds : QJsonValue());
    } else if (kind == containers::Kind::Log) {
        const Step& step = module.step;
        entry.insert(u"pass"_s, textOrNull(step.pass));
        entry.insert(u"pass_flag"_s, textOrNull(step.flag));
        entry.insert(u"when"_s, step.when == Step::When::Unsaid   ? QJsonValue()
                                : step.when == Step::When::Before ? u"before"_s
                                                                  : u"after"_s);
        entry.insert(u"function"_s, textOrNull(step.scope));
        entry.insert(u"baseline"_s, step.baseline == kNone ? QJsonValue() : qint64{step.baseline});
        entry.insert(u"changed"_s,
                     step.change == Step::Change::Unknown ? QJsonValue() : step.change == Step::Change::Changed);
    }
    return entry;
}

} // namespace

Flag moduleFlag()
{
    return {u"module"_s, u"N"_s,
            u"Pick a module of a log, an archive or a database, counting from 0. Where two models are compared, it "
            "may be given for each."_s};
}

std::vector<Index> modulesAmong(const QStringList& values)
{
    std::vector<Index> picked;
    picked.reserve(values.size());
    for (const QString& value : values) {
        const std::optional<Index> module = parseNumber<Index>(value.toStdString());
        if (!module)
            throw UsageError(u"--module takes a number from 0, not \"%1\""_s.arg(printable(value)));
        picked.push_back(*module);
    }
    return picked;
}

std::array<ReadOptions, 2> optionsForBoth(const QString& first, const QString& second, const Invocation& invocation)
{
    const std::vector<Index> picked = modulesAmong(invocation.allValues.value(moduleFlag().name));
    std::array both{invocation.readOptions, invocation.readOptions};
    if (picked.empty())
        return both;
    const containers::CollectionPtr shared =
        isSameFile(first, second) ? listModulesAt(first, invocation.progress) : nullptr;
    const bool isForEither = picked.size() == 1 && !isSameFile(first, second);
    both[0].modules = {.wanted = picked.front(), .listed = shared, .isOptional = isForEither};
    both[1].modules = {.wanted = picked.back(), .listed = shared, .isOptional = isForEither};
    if (picked.size() == 1 && !isForEither) {
        if (!shared)
            throw Failure(u"the file holds only one module, so name a second file"_s);
        if (picked.front() >= shared->modules.size())
            return both; // reading it says how many there are
        const Index baseline = shared->modules[picked.front()].step.baseline;
        if (baseline == kNone)
            throw UsageError(moduleTitle(*shared, picked.front())
                             + u" follows no earlier dump, so give --module twice"_s);
        both[0].modules.wanted = baseline;
        const Diagnostic note{
            Severity::Note,
            {},
            u"%1 is compared with %2"_s.arg(moduleTitle(*shared, baseline), moduleTitle(*shared, picked.front()))};
        printNotes(first, {&note, 1});
    }
    for (const int side : {0, 1})
        both.at(side).modules.comparedWith = shared ? both.at(1 - side).modules.wanted.value_or(kNone) : kNone;
    return both;
}

void addModulesTo(QJsonObject& summary, const ModuleOrigin& origin)
{
    if (!origin.collection)
        return;
    QJsonArray entries;
    for (const containers::Module& module : origin.collection->modules)
        entries << jsonOfModule(module, origin.collection->kind());
    summary.insert(u"container"_s, kindName(origin.collection->kind()));
    summary.insert(u"module"_s, qint64{origin.module});
    summary.insert(u"modules"_s, entries);
}

void printModules(const ModuleOrigin& origin)
{
    if (!origin.collection)
        return;
    const std::vector<containers::Module>& all = origin.collection->modules;
    std::vector<QStringList> rows;
    for (Index module = 0; module < std::min<std::size_t>(all.size(), kMostModulesPrinted); ++module) {
        rows.push_back(QStringList{(module == origin.module ? u"> "_s : u"  "_s) + QString::number(module),
                                   modules::indentedName(all[module])}
                       + modules::factsOf(all[module], origin.collection->kind()));
    }
    printLine();
    printLine(u"Modules: "_s + modules::summaryOf(*origin.collection));
    printTable(rows);
    if (all.size() > rows.size())
        printLine(u"  and %1 more, which --json lists"_s.arg(all.size() - rows.size()));
}

} // namespace irscope

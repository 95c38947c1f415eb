#include "views/modules/module_text.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::modules {

using containers::Kind;
using containers::Module;
using containers::PassStep;

QString summaryOf(const containers::Collection& collection)
{
    const std::vector<Module>& all = collection.modules;
    if (collection.kind() == Kind::Archive)
        return counted(std::ssize(all), u"module"_s);
    qint64 records = 0;
    qint64 changed = 0;
    for (const Module& module : all) {
        records += module.tuning ? module.tuning->records : 0;
        changed += module.step.change == PassStep::Change::Changed;
    }
    if (collection.kind() == Kind::Log)
        return counted(std::ssize(all), u"dump"_s) + (all.size() > 1 ? u", %1 changed"_s.arg(changed) : QString());
    return counted(std::ssize(all), u"workload"_s) + u", "_s
           + (all.front().tuning ? counted(records, u"record"_s) : u"no records beside them"_s);
}

QString indentedName(const Module& module)
{
    constexpr int kDeepestIndent = 4;
    const QString scope = module.step.scope.isEmpty() ? QString() : u" @"_s + module.step.scope;
    return QString(qsizetype{2} * std::min(module.step.depth, kDeepestIndent), u' ') + module.name + scope;
}

bool hidesItsPass(const Module& module)
{
    return module.step.change == PassStep::Change::Unknown && module.step.when == PassStep::When::After;
}

QString bestTimeOf(const Module& module)
{
    if (!module.tuning || !module.tuning->bestSeconds)
        return {};
    const double seconds = *module.tuning->bestSeconds;
    const auto [factor, unit] = seconds >= 0.9995      ? std::pair(1.0, u" s"_s)
                                : seconds >= 0.9995e-3 ? std::pair(1e3, u" ms"_s)
                                                       : std::pair(1e6, u" µs"_s);
    return QString::number(seconds * factor, 'g', 3) + unit;
}

QStringList factsOf(const Module& module, Kind kind)
{
    if (kind == Kind::Log) {
        const PassStep::Change change = module.step.change;
        return {u"line %1"_s.arg(module.line), change == PassStep::Change::Changed ? u"changed"_s
                                               : change == PassStep::Change::ByOuterPass
                                                   ? u"changed by the pass around it"_s
                                               : hidesItsPass(module) ? u"no earlier dump to compare with"_s
                                                                      : QString()};
    }
    const QString best = bestTimeOf(module);
    return {module.detail, module.tuning ? counted(module.tuning->records, u"record"_s) : QString(),
            best.isEmpty() ? best : u"best "_s + best};
}

} // namespace irscope::modules

#pragma once

#include "app/cli/command.h"

#include <array>

// What the commands share about files that hold several modules.
namespace irscope {

Flag moduleFlag();
/// Throws UsageError for a value that is no number.
std::vector<Index> modulesAmong(const QStringList& values);

/// For a command with two models. Two values of --module are one for each. A single one is for either file that has
/// modules, or, if both paths are one log, for the second, and the first is what its pass started from.
/// Throws Failure.
std::array<ReadOptions, 2> optionsForBoth(const QString& first, const QString& second, const Invocation& invocation);

/// `container`, `module` and `modules`. Nothing for a file that is one model.
void addModulesTo(QJsonObject& summary, const ModuleOrigin& origin);
void printModules(const ModuleOrigin& origin);

} // namespace irscope

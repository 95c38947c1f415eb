#pragma once

#include "app/cli/command.h"

namespace irscope {

/// The program's arguments, taken apart.
struct CommandLine {
    const Command* command = nullptr; ///< null for the window
    QStringList files;
    QStringList operatorFiles;
    QMap<QString, QString> flags;
    QMap<QString, QStringList> allValues;
    ReadOptions readOptions;
    bool wantsHelp = false;
    bool wantsVersion = false;
};

const std::vector<Command>& commands();

/// The arguments come without the program's name. Throws UsageError.
CommandLine parseCommandLine(const QStringList& arguments);
/// Prints what goes wrong, and throws nothing.
ExitStatus runCommand(const CommandLine& line);
/// For the command, or for the whole program if it is null.
void printHelp(const Command* command);

} // namespace irscope

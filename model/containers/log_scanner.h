#pragma once

#include "model/containers/collection.h"

namespace irscope::containers {

enum class Language { Relay, Mlir };

struct Dump {
    Language language = Language::Relay;
    /// Whole lines of the log.
    std::size_t start = 0;
    std::size_t end = 0;
    qint64 firstLine = 0;
    qint64 lastLine = 0;
    /// What stands before its first line, and perhaps before each.
    std::string prefix;
    PassStep step;
    bool hasPassFailed = false;
    bool isWhole = false; ///< its last bracket is closed
    /// Of its text without indentation, by MLIR function. The first, which has no name, is for all the rest.
    std::vector<std::pair<std::string, std::size_t>> hashes;
};

/// Dumps that no reader takes: TIR and TVMScript.
struct UnreadDumps {
    qint64 count = 0;
    qint64 firstLine = 0;
};

struct ScannedLog {
    std::vector<Dump> dumps;
    UnreadDumps tir;
    UnreadDumps script;
    qint64 lines = 0;
    qint64 passHeaders = 0;
    /// Lines that are neither part of a dump, nor blank, nor comments.
    qint64 otherLines = 0;
    bool isDecorated = false; ///< with time stamps, colour codes or prefixes
};

/// Finds the dumps from the lines that are not indented, and parses nothing. Throws Failure past `mostDumps`.
ScannedLog scanLog(std::string_view text, qint64 mostDumps, Progress& progress);

/// The dump as the compiler printed it, line for line.
QByteArray cleanTextOf(std::string_view log, const Dump& dump);

/// MLIR text with all lines blank but those of that function and of the aliases. Empty if it has no such function.
QByteArray functionAlone(std::string_view module, const QString& function);

/// Opening braces less closing ones, outside strings and comments.
int braceBalance(std::string_view code);

} // namespace irscope::containers

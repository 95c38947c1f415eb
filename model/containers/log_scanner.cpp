#include "model/containers/log_scanner.h"

#include "model/core/log_lines.h"
#include "model/core/text.h"

#include <algorithm>
#include <future>
#include <set>

namespace irscope::containers {
namespace {

using Line = std::string_view;
using Words = std::initializer_list<Line>;
constexpr std::size_t kNowhere = Line::npos;

bool startsWithAny(Line line, Words starts)
{
    return std::ranges::any_of(starts, [&](Line start) { return line.starts_with(start); });
}

bool holds(Line line, Line part)
{
    return line.find(part) != kNowhere;
}

/// The first place of any, or kNowhere.
std::size_t firstOf(Line line, Words parts)
{
    std::size_t first = kNowhere;
    for (const Line part : parts)
        first = std::min(first, line.find(part));
    return first;
}

Line upTo(Line line, Words ends)
{
    return line.substr(0, firstOf(line, ends));
}

QString passText(Line line)
{
    return printable(withoutIndent(line).substr(0, 200)).trimmed();
}

/// Without a comment at its end.
Line codeOf(Line line)
{
    const std::size_t comment = line.rfind("//");
    if (comment != kNowhere && firstOf(line.substr(comment), {"\"", "*/"}) == kNowhere)
        line = line.substr(0, comment);
    return line.substr(0, line.find_last_not_of(" \t") + 1);
}

/// "/src/ir/transform.cc:419: ...", which another stream may have put into the middle of a dump.
bool isCompilerMessage(Line line)
{
    const Line word = line.substr(0, line.find(' '));
    return word.ends_with(':') && firstOf(word, {".cc:", ".cpp:", ".h:"}) != kNowhere;
}

/// The name in "func.func private @main(", or empty.
Line functionNameIn(Line line)
{
    const Line op = line.substr(0, line.find(' '));
    const std::size_t sign = op.ends_with("func") ? line.find('@') : kNowhere;
    if (sign == kNowhere)
        return {};
    return line.substr(sign + 1, line.find('(', sign) - sign - 1);
}

struct PassHeader {
    PassStep step;
    Language language = Language::Relay;
    bool hasFailed = false;
    std::size_t column = 0;
};

std::optional<PassHeader> passHeaderIn(Line line)
{
    using When = PassStep::When;
    PassHeader header;
    std::size_t at = kNowhere;
    if ((line.ends_with("//") || line.ends_with("***")) && (at = line.find("IR Dump ")) != kNowhere) {
        Line rest = upTo(line.substr(at + 8), {" //-", " ***", " ('"});
        if (!startsWithAny(rest, {"Before ", "After "}))
            return {};
        header = {{.when = rest[0] == 'B' ? When::Before : When::After}, Language::Mlir, holds(rest, " Failed")};
        header.column = std::min(at, firstOf(line, {"// ---", "// ***", "*** IR"}));
        rest.remove_prefix(rest.find(' ') + 1);
        const std::size_t flag = rest.ends_with(')') ? rest.rfind(" (") : rest.find(": ");
        header.step.pass = passText(upTo(rest.substr(0, flag), {" Failed"}));
        if (flag != kNowhere)
            header.step.flag = passText(upTo(rest.substr(flag + 2), {")", "{"}));
        return header;
    }
    if ((at = line.substr(0, 200).find("Running Pass: ")) != kNowhere) {
        header.step.when = line.substr(0, at).ends_with("Before ") ? When::Before : When::After;
        Line rest = line.substr(at + 14);
        if (const std::size_t name = rest.find("pass name: "); name != kNowhere)
            rest.remove_prefix(name + 11);
        header.step.pass = passText(upTo(rest, {",", "opt_level"}));
        return header;
    }
    if (line.ends_with("):") && (at = line.find("PrintIR(")) != kNowhere) {
        const QString title = passText(line.substr(at + 8, line.size() - at - 10));
        header.step.pass = title.isEmpty() ? u"PrintIR"_s : title;
        return header;
    }
    return {};
}

/// What a line that is not indented begins.
enum class Start { Nothing, Version, Definition, Function, Statement, Metadata, Tir, Script, Alias, Operation };

Start startOf(Line line)
{
    switch (line.front()) {
    case '#':
    case '!':
        if (startsWithAny(line, {"#[version", "#[metadata]"}))
            return line[2] == 'v' ? Start::Version : Start::Metadata;
        return line.size() > 1 && line[1] != ' '
                       && line.substr(std::min(line.find(' '), line.size())).starts_with(" = ")
                   ? Start::Alias
                   : Start::Nothing;
    case '@':
        if (startsWithAny(line, {"@I.ir_module", "@tvm.script.", "@T.prim_func", "@Ts.prim_func", "@R.function"}))
            return Start::Script;
        return holds(line.substr(0, 300), " = primfn(") ? Start::Tir : Start::Nothing;
    case 'v':
        return line.starts_with("v0.0.") && line.size() == 6 ? Start::Version : Start::Nothing;
    case 'M':
        return line == "METADATA:" ? Start::Metadata : Start::Nothing;
    case 'p':
        return line.starts_with("primfn(") ? Start::Tir : Start::Nothing;
    case 'd':
        return line.starts_with("def @") ? Start::Definition : Start::Nothing;
    case 't':
        return line.starts_with("type ") && (line.ends_with('{') || line.ends_with('}')) ? Start::Definition
                                                                                         : Start::Nothing;
    case 'e':
        return line.starts_with("extern type ") ? Start::Definition : Start::Nothing;
    default:
        break;
    }
    if (startsWithAny(line, {"fn (%", "fn ()", "fn [", "fn(%", "fn()"})
        || (startsWithAny(line, {"fn (", "fn("}) && line.ends_with('{')))
        return Start::Function;
    if (line.starts_with("free_var %"))
        return Start::Statement;
    const bool isOperation =
        startsWithAny(line, {"module {", "module  {", "module attributes {", "module @", "builtin.module ",
                             "\"builtin.module\"(", "\"func.func\"(", "func.func ", "func @"});
    return isOperation ? Start::Operation : Start::Nothing;
}

/// Where a dump starts behind other text, as after a logger's "file.cc:12: ". kNowhere if none does.
std::size_t startInside(Line line)
{
    std::size_t at = kNowhere;
    if (line.ends_with("\"]"))
        return line.find("#[version = \"");
    if (line.ends_with(';')) {
        at = line.find("free_var %");
    } else if (line.ends_with('{')) {
        at = firstOf(line, {"def @", "module {", "module attributes {", "module @"});
        // These also stand inside statements and types.
        const std::size_t other = firstOf(line, {": fn (", "| fn (", ": type ", "| type "});
        if (other < at && !holds(line.substr(0, other), "%"))
            at = other + 2;
    }
    return at != kNowhere && !holds(line.substr(0, at), "//") ? at : kNowhere;
}

void requireFewDumps(const ScannedLog& log, qint64 mostDumps)
{
    if (std::ssize(log.dumps) > mostDumps)
        throw Failure(u"the log holds more than the limit of %1"_s.arg(counted(mostDumps, u"dump"_s)));
}

class LogScanner {
public:
    LogScanner(std::string_view text, qint64 mostDumps)
        : m_lines(text)
        , m_size(text.size())
        , m_mostDumps(mostDumps)
    {
    }

    ScannedLog scan(Progress& progress) &&
    {
        while (m_lines.next()) {
            if (m_lines.number() % 4096 == 0)
                progress.report(m_lines.start(), m_size);
            m_log.isDecorated |= m_lines.wasDecorated();
            const Line line = m_prefix.empty() ? m_lines.line() : withoutPrefix(m_lines.line(), m_prefix);
            if (line.empty()) {
                ++m_blankLines;
                continue;
            }
            if (!isIndented(line) || m_inside == Inside::Nothing)
                takeOuterLine(line);
            else if (m_inside == Inside::Item || m_inside == Inside::Statements)
                addLine(line);
            else if (m_inside == Inside::Comment && holds(line, "*/"))
                m_inside = Inside::Nothing;
            m_blankLines = 0;
        }
        finishDump();
        m_log.lines = m_lines.number();
        return std::move(m_log);
    }

private:
    enum class Inside { Nothing, Item, Statements, Comment, UnreadItem };
    /// What the dump has so far, which decides whether the next item is part of it.
    enum class Holds { Header, Definitions, Functions, Expression, Module, Everything };

    static bool isIndented(Line line) { return line.front() == ' ' || line.front() == '\t'; }
    bool hasDump(Language language) const { return m_dump && m_dump->language == language; }

    void takeOuterLine(Line line)
    {
        if (m_inside == Inside::Comment) {
            m_inside = holds(line, "*/") ? Inside::Nothing : Inside::Comment;
            return;
        }
        if (takeHeader(line))
            return;
        const Start start = startOf(line);
        const bool interrupts = start == Start::Version || start == Start::Definition || start == Start::Metadata;
        if (m_inside == Inside::UnreadItem && start == Start::Nothing
            && startsWithAny(line, {"{", "}", "class ", "def "}))
            return;
        if ((m_inside == Inside::Item || m_inside == Inside::Statements) && !interrupts) {
            if (!isCompilerMessage(line))
                return continueItem(line);
            ++m_log.otherLines;
            if (m_inside == Inside::Item && startInside(line) == kNowhere)
                return;
        }
        m_inside = Inside::Nothing;
        if (!begin(start, line) && !takeUnmarked(line))
            takeOtherLine(line);
    }

    bool takeHeader(Line line)
    {
        std::optional<PassHeader> header = passHeaderIn(line);
        if (!header)
            return false;
        finishDump();
        ++m_log.passHeaders;
        if (header->language == Language::Mlir)
            setPrefix(line, header->column);
        else
            ++m_log.otherLines;
        m_header = std::move(header);
        m_headerLine = m_lines.number();
        return true;
    }

    void setPrefix(Line line, std::size_t column)
    {
        const Line whole = m_lines.line();
        m_prefix = whole.substr(0, whole.size() - line.size() + column);
        m_log.isDecorated |= !m_prefix.empty();
    }

    /// False if the line begins nothing.
    bool begin(Start start, Line line)
    {
        const bool followsHeader = hasDump(Language::Relay) && m_holds == Holds::Header;
        switch (start) {
        case Start::Nothing:
            return false;
        case Start::Version:
            beginDump(Language::Relay, line);
            addLine(line);
            return true;
        case Start::Definition:
            beginDefinition(line);
            return true;
        case Start::Function:
        case Start::Statement:
            if (!followsHeader)
                beginDump(Language::Relay, line);
            m_holds = Holds::Expression;
            start == Start::Function ? beginItem(line) : beginStatements(line);
            return true;
        case Start::Metadata:
            if (!hasDump(Language::Relay) || followsHeader || m_holds == Holds::Everything) {
                m_inside = Inside::UnreadItem;
                return true;
            }
            m_holds = Holds::Everything;
            beginItem(line);
            return true;
        case Start::Tir:
        case Start::Script:
            beginUnread(start == Start::Tir ? m_log.tir : m_log.script);
            return true;
        case Start::Alias:
            // Locations follow their operation at once. All other aliases stand before it.
            if (!hasDump(Language::Mlir) || (m_holds != Holds::Header && m_blankLines > 0))
                beginDump(Language::Mlir, line);
            addLine(line);
            return true;
        case Start::Operation:
            beginOperation(line);
            return true;
        }
        return false;
    }

    /// Lines that belong to a dump only because of what came before them.
    bool takeUnmarked(Line line)
    {
        const Line code = withoutIndent(line);
        if (code.starts_with("//"))
            return true;
        if (code.starts_with("/*")) {
            m_inside = holds(code, "*/") ? Inside::Nothing : Inside::Comment;
            return true;
        }
        if (hasDump(Language::Mlir) && line.starts_with("{-#")) {
            beginItem(line);
            return true;
        }
        const bool awaitsMlir =
            (m_header && m_header->language == Language::Mlir && m_lines.number() == m_headerLine + 1)
            || (hasDump(Language::Mlir) && m_holds == Holds::Header && !m_dump->step.pass.isEmpty());
        if (awaitsMlir && holds(line.substr(0, line.find(' ')), ".") && !isCompilerMessage(line)) {
            beginOperation(line);
            return true;
        }
        const bool isStatement = startsWithAny(code, {"%", "let %", "@"}) && holds(code, "(");
        const bool mayFollow = hasDump(Language::Relay) && m_lines.number() == m_dump->lastLine + m_blankLines + 1
                               && (m_holds == Holds::Header ? isStatement || holds(code, "(")
                                                            : m_holds == Holds::Definitions && isStatement);
        if (mayFollow) {
            m_holds = Holds::Expression;
            beginStatements(code);
        }
        return mayFollow;
    }

    void takeOtherLine(Line line)
    {
        if (const std::size_t column = startInside(line); column != kNowhere && column > 0) {
            const Line rest = line.substr(column);
            // A file may be indented as a whole, or only in part.
            if (withoutIndent(line).size() != rest.size()) {
                ++m_log.otherLines;
                finishDump();
            }
            if (begin(startOf(rest), rest))
                return;
        }
        // The printers' own headings are no sign of a log.
        if (startsWithAny(line, {"# from tvm.script", "# Metadata omitted"}))
            return;
        ++m_log.otherLines;
        finishDump();
    }

    void beginUnread(UnreadDumps& unread)
    {
        if (unread.count++ == 0)
            unread.firstLine = m_lines.number();
        m_inside = Inside::UnreadItem;
    }

    /// A module's definitions have different names, so one that recurs is in the next module.
    void beginDefinition(Line line)
    {
        const std::string name(line.substr(0, line.find_first_of("([{")));
        // Printing a module leaves two blank lines behind it, and one between its definitions.
        const bool continues = hasDump(Language::Relay) && (m_holds == Holds::Header || m_holds == Holds::Definitions)
                               && !m_defined.contains(name) && (m_blankLines < 2 || m_log.otherLines == 0);
        if (!continues)
            beginDump(Language::Relay, line);
        m_defined.insert(name);
        m_holds = Holds::Definitions;
        if (line.starts_with("extern"))
            addLine(line);
        else
            beginItem(line);
    }

    void beginOperation(Line line)
    {
        const std::string function(functionNameIn(line));
        const bool isFirst = !hasDump(Language::Mlir) || m_holds == Holds::Header;
        const bool continues = hasDump(Language::Mlir)
                               && (isFirst
                                   || (m_holds == Holds::Functions && m_dump->step.pass.isEmpty() && !function.empty()
                                       && !m_defined.contains(function)));
        if (!continues)
            beginDump(Language::Mlir, line);
        m_dump->step.scope = m_holds == Holds::Header ? passText(function) : QString();
        m_defined.insert(function);
        m_holds = function.empty() ? Holds::Module : Holds::Functions;
        beginItem(line);
    }

    void beginDump(Language language, Line line)
    {
        finishDump();
        setPrefix(line, 0);
        m_dump = Dump{language, m_lines.start(), m_lines.end(), m_lines.number(), m_lines.number(), m_prefix};
        m_dump->hashes.emplace_back();
        if (m_header && m_header->language == language) {
            m_dump->step = m_header->step;
            m_dump->hasPassFailed = m_header->hasFailed;
        }
        m_header.reset();
        m_holds = Holds::Header;
        m_part = 0;
    }

    void beginItem(Line line)
    {
        addLine(line);
        m_depth = line.ends_with('{') ? 1 : braceBalance(line);
        const bool isDeclaration = m_dump->language == Language::Mlir && m_depth == 0;
        setOpen(m_depth > 0 || !(isDeclaration || codeOf(line).ends_with('}')), Inside::Item);
    }

    void beginStatements(Line line)
    {
        m_depth = 0;
        m_inside = Inside::Statements;
        continueItem(line);
    }

    void continueItem(Line line)
    {
        addLine(line);
        m_depth += braceBalance(line);
        const Line code = codeOf(line);
        if (m_inside == Inside::Item)
            setOpen(m_depth > 0 || !holds(code, "}"), Inside::Item);
        else
            setOpen(m_depth > 0 || code.empty() || code.ends_with(';') || code.ends_with('(') || code.ends_with(',')
                        || startsWithAny(code, {"/*", "free_var "}),
                    Inside::Statements);
    }

    void setOpen(bool isOpen, Inside inside)
    {
        m_inside = isOpen ? inside : Inside::Nothing;
        m_dump->isWhole = !isOpen;
    }

    void addLine(Line line)
    {
        Dump& dump = *m_dump;
        dump.end = m_lines.end();
        dump.lastLine = m_lines.number();
        const Line code = withoutIndent(line);
        const std::size_t indent = line.size() - code.size();
        const bool mayBoundFunction = dump.language == Language::Mlir && indent <= 2;
        if (mayBoundFunction && m_part == 0 && code.ends_with('{')) {
            if (const Line function = functionNameIn(code); !function.empty()) {
                m_part = dump.hashes.size();
                m_partIndent = indent;
                dump.hashes.emplace_back(function, 0);
            }
        }
        std::size_t& hash = dump.hashes[m_part].second;
        hash = hash * 1'000'003 ^ std::hash<Line>()(code);
        if (mayBoundFunction && indent == m_partIndent && code.starts_with('}'))
            m_part = 0;
    }

    void finishDump()
    {
        if (m_dump && m_holds != Holds::Header) {
            m_log.dumps.push_back(std::move(*m_dump));
            requireFewDumps(m_log, m_mostDumps);
        }
        m_dump.reset();
        m_defined.clear();
        m_inside = Inside::Nothing;
    }

    LogLines m_lines;
    std::size_t m_size;
    qint64 m_mostDumps;
    ScannedLog m_log;
    std::optional<PassHeader> m_header; ///< for the next dump
    qint64 m_headerLine = 0;
    std::string m_prefix;
    int m_blankLines = 0; ///< just before this line
    Inside m_inside = Inside::Nothing;
    int m_depth = 0;

    std::optional<Dump> m_dump;
    Holds m_holds = Holds::Header;
    std::set<std::string> m_defined;
    std::size_t m_part = 0; ///< among its hashes
    std::size_t m_partIndent = 0;
};

/// Nothing before a pass's header bears on what follows it, so a second thread can start there. 0 if none is near.
std::size_t headerNearTheMiddle(std::string_view text)
{
    constexpr std::size_t kLeastToShare = 1 << 20;
    constexpr std::size_t kFarthest = 32 << 20;
    const std::size_t middle = text.size() < kLeastToShare ? kNowhere : text.find('\n', text.size() / 2);
    for (LogLines lines(middle == kNowhere ? Line() : text.substr(middle, kFarthest)); lines.next();) {
        if (passHeaderIn(lines.line()))
            return middle + lines.start();
    }
    return 0;
}

void appendHalf(ScannedLog& log, ScannedLog half, std::size_t start)
{
    for (Dump& dump : half.dumps) {
        dump.start += start;
        dump.end += start;
        dump.firstLine += log.lines;
        dump.lastLine += log.lines;
        log.dumps.push_back(std::move(dump));
    }
    for (const auto kind : {&ScannedLog::tir, &ScannedLog::script}) {
        if ((log.*kind).count == 0)
            (log.*kind).firstLine = log.lines + (half.*kind).firstLine;
        (log.*kind).count += (half.*kind).count;
    }
    log.lines += half.lines;
    log.passHeaders += half.passHeaders;
    log.otherLines += half.otherLines;
    log.isDecorated |= half.isDecorated;
}

} // namespace

int braceBalance(std::string_view code)
{
    int balance = 0;
    for (std::size_t at = 0; at < code.size(); ++at) {
        const char next = at + 1 < code.size() ? code[at + 1] : '\0';
        if (code[at] == '"') {
            for (++at; at < code.size() && code[at] != '"' && code[at] != '\n'; ++at)
                at += code[at] == '\\';
        } else if (code[at] == '/' && (next == '/' || next == '*')) {
            at = std::min(code.find(next == '/' ? "\n" : "*/", at + 2), code.size()) + (next == '*');
        } else {
            balance += (code[at] == '{') - (code[at] == '}');
        }
    }
    return balance;
}

ScannedLog scanLog(std::string_view text, qint64 mostDumps, Progress& progress)
{
    const std::size_t middle = headerNearTheMiddle(text);
    if (middle == 0)
        return LogScanner(text, mostDumps).scan(progress);
    auto second =
        std::async(std::launch::async, [&] { return LogScanner(text.substr(middle), mostDumps).scan(progress); });
    ScannedLog log = LogScanner(text.substr(0, middle), mostDumps).scan(progress);
    appendHalf(log, second.get(), middle);
    requireFewDumps(log, mostDumps);
    return log;
}

QByteArray functionAlone(std::string_view module, const QString& function)
{
    QByteArray text;
    bool isFound = false;
    std::size_t openAt = kNowhere; // the function's indent, until it closes
    for (LogLines lines(module); lines.next(); text += '\n') {
        const Line code = withoutIndent(lines.line());
        const std::size_t indent = lines.line().size() - code.size();
        if (!isFound && code.ends_with('{') && passText(functionNameIn(code)) == function) {
            isFound = true;
            openAt = indent;
        }
        if (openAt != kNowhere || (indent == 0 && !code.empty() && startOf(code) == Start::Alias))
            text.append(lines.line().data(), std::ssize(lines.line()));
        if (indent == openAt && code.starts_with('}'))
            openAt = kNowhere;
    }
    return isFound ? text : QByteArray();
}

QByteArray cleanTextOf(std::string_view log, const Dump& dump)
{
    QByteArray text;
    text.reserve(static_cast<qsizetype>(dump.end - dump.start) + 1 + Source::kPadding);
    for (LogLines lines(log.substr(dump.start, dump.end - dump.start)); lines.next(); text += '\n') {
        if (const Line line = withoutPrefix(lines.line(), dump.prefix); !isCompilerMessage(line))
            text.append(line.data(), std::ssize(line));
    }
    return text;
}

} // namespace irscope::containers

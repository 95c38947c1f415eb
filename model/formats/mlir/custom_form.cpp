#include "model/formats/mlir/custom_form.h"

#include "model/formats/mlir/vocabulary.h"

#include <cstring>

namespace irscope::mlir {
namespace {

/// Takes "%a, %b:2 =".
bool takeResultNames(Scanner& ahead)
{
    do {
        if (ahead.peek() != '%')
            return false;
        ahead.name();
        if (ahead.take(':') && !(isDigit(ahead.peek()) && !ahead.token().empty()))
            return false;
    } while (ahead.take(','));
    return ahead.take('=');
}

/// "tosa.add", and not "v0.0.4".
bool isDialectName(std::string_view word)
{
    const std::size_t dot = word.find('.');
    return dot != std::string_view::npos && dot + 1 < word.size() && !isDigit(word[dot + 1]);
}

/// Stricter than startsOperation(), since the text may be anything.
bool startsFirstOperation(Scanner& ahead)
{
    const bool hasResults = ahead.peek() == '%';
    if (hasResults && !takeResultNames(ahead))
        return false;
    if (ahead.peek() == '"')
        return ahead.string().find('.') != std::string_view::npos && ahead.peek() == '(';
    const std::string_view word = ahead.word();
    if (hasResults) // Relay has nn.relu(%x) here
        return isDialectName(word) && (ahead.peek() != '(' || (ahead.take("()") && ahead.peek() == ':'));
    const Role role = word.empty() ? Role::Plain : factsOf(word).role;
    if (role == Role::Module)
        return ahead.peek() == '{' || ahead.peek() == '@' || ahead.word() == "attributes";
    if (role != Role::Function && !isDialectName(word))
        return false;
    // A symbol, after words such as "private".
    for (int words = 0; words < 3 && ahead.peek() != '@' && !ahead.startsLine(); ++words) {
        if ((ahead.peek() == '"' ? ahead.string() : ahead.word()).empty())
            return false;
    }
    return ahead.peek() == '@' && !ahead.startsLine();
}

const char* findDumpHeader(const char* from, const char* end)
{
    constexpr std::string_view kHeader = " IR Dump ";
    return static_cast<const char*>(::memmem(from, end - from, kHeader.data(), kHeader.size()));
}

} // namespace

bool startsOperation(Scanner ahead)
{
    if (ahead.peek() == '%')
        return takeResultNames(ahead);
    if (ahead.peek() == '"')
        return ahead.string(), ahead.peek() == '(';
    const std::string_view word = ahead.word();
    return (isDialectName(word) || isBareOperation(word)) && ahead.peek() != '=';
}

bool startsDefinition(Scanner ahead)
{
    if (ahead.peek() == '#' || ahead.peek() == '!')
        return ahead.name(), ahead.peek() == '=';
    return ahead.take("{-#");
}

Braces bracesAhead(Scanner ahead)
{
    ahead.expect('{');
    if (ahead.peek() == '}')
        return Braces::Empty;
    if (ahead.peek() == '%')
        return takeResultNames(ahead) ? Braces::Region : Braces::Operands;
    const std::string_view key = ahead.peek() == '"' ? ahead.string() : ahead.word();
    const bool isUnit = ahead.peek() == '}' && factsOf(key).role != Role::Terminator;
    return !key.empty() && (ahead.peek() == '=' || ahead.peek() == ',' || isUnit) ? Braces::Dictionary : Braces::Region;
}

bool looksLikeMlir(std::string_view text)
try {
    Scanner ahead(text);
    const char* start = ahead.position();
    while (startsDefinition(ahead) && ahead.peek() != '{') {
        ahead.name();
        ahead.take('=');
        ahead.take("type ");
        ahead.attribute();
    }
    if (!ahead.take("{-#") && !startsFirstOperation(ahead))
        return false;
    // One dump that was saved with its header is a module like any other.
    const char* end = text.data() + text.size();
    const char* header = findDumpHeader(text.data(), end);
    return !header || (header < start && !findDumpHeader(header + 1, end));
} catch (const SyntaxError&) {
    return false;
}

} // namespace irscope::mlir

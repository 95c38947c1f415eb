#include "model/formats/tosa/json_form.h"

#include "model/core/text.h"

#include <QRegularExpression>

#include <flatbuffers/idl.h>

namespace irscope::tosa {
namespace {

/// The parser's buffer cannot pass 2 GB, and a list of digits can grow on its way there.
constexpr std::size_t kLargestJson = 500'000'000;
constexpr std::size_t kOperatorDepth = 7; ///< root, regions, region, blocks, block, operators, operator

/// Steps through the keys of flatc's JSON, which may be bare and have comments between them. JSON libraries refuse
/// that, as in 3 of 177 sample files, and flatc's parser needs the schema, which depends on the version found here.
class KeyScanner {
public:
    explicit KeyScanner(std::string_view text)
        : m_text(text)
    {
    }

    /// Moves to the next key, at any depth. False at the end of the text.
    bool nextKey()
    {
        for (std::string_view previous = token(); !previous.empty();) {
            const std::string_view current = token();
            if (current == ":") {
                m_key = previous;
                return true;
            }
            previous = current;
        }
        return false;
    }

    std::string_view key() const
    {
        return m_key.size() > 1 && isQuote(m_key.front()) ? m_key.substr(1, m_key.size() - 2) : m_key;
    }
    std::size_t keyStart() const { return static_cast<std::size_t>(m_key.data() - m_text.data()); }
    std::size_t depth() const { return m_depth; }
    /// Differs from one operator to the next.
    std::size_t operatorCount() const { return m_operatorCount; }
    std::string_view peek() const { return KeyScanner(*this).token(); }

    /// From the key to the end of its value, which is skipped.
    std::string_view member()
    {
        const std::size_t depth = m_depth;
        while (!token().empty() && m_depth > depth) {
        }
        return m_text.substr(keyStart(), m_at - keyStart());
    }

    /// Empty at the end of the text.
    std::string_view token()
    {
        skipBlanks();
        const std::size_t start = m_at;
        if (m_at == m_text.size())
            return {};
        const char first = m_text[m_at++];
        if (first == '{' || first == '[') {
            m_operatorCount += ++m_depth == kOperatorDepth;
        } else if (first == '}' || first == ']') {
            m_depth -= m_depth > 0;
        } else if (isQuote(first)) {
            while (m_at < m_text.size() && m_text[m_at] != first)
                m_at += m_text[m_at] == '\\' ? 2 : 1;
            m_at = std::min(m_at + 1, m_text.size());
        } else {
            while (isInWord(first) && m_at < m_text.size() && isInWord(m_text[m_at]))
                ++m_at;
        }
        return m_text.substr(start, m_at - start);
    }

private:
    static bool isQuote(char symbol) { return symbol == '"' || symbol == '\''; }
    static bool isInWord(char symbol) { return flatbuffers::is_alnum(symbol) || symbol == '_'; }

    void skipBlanks()
    {
        while (m_at < m_text.size()) {
            const std::string_view pair = m_text.substr(m_at, 2);
            if (static_cast<unsigned char>(pair[0]) <= ' ') {
                ++m_at;
            } else if (pair == "//" || pair == "/*") {
                const std::string_view end = pair == "//" ? "\n" : "*/";
                const std::size_t found = m_text.find(end, m_at + 2);
                m_at = found == std::string_view::npos ? m_text.size() : found + end.size();
            } else {
                return;
            }
        }
    }

    std::string_view m_text;
    std::string_view m_key;
    std::size_t m_at = 0;
    std::size_t m_depth = 0;
    std::size_t m_operatorCount = 0;
};

/// The root's version member, if the text is TOSA's.
std::string_view findVersion(std::string_view text)
{
    if (KeyScanner(text).token() != "{")
        return {};
    std::string_view version;
    bool hasGraph = false;
    for (KeyScanner scanner(text); scanner.nextKey();) {
        const std::string_view key = scanner.key();
        const std::string_view opening = scanner.peek();
        if (key == "version" && opening == "{")
            version = scanner.member();
        else if (key == "regions" || key == "blocks")
            hasGraph = true;
        else if ((opening == "{" || opening == "[") && key != "software_version" && key != "compatibility")
            return {};
        if (hasGraph && !version.empty())
            return version;
        if (key != "version")
            scanner.member();
    }
    return {};
}

/// What flatc's parser would stumble over.
struct Survey {
    bool hasOldCustomNames = false;
    std::vector<std::pair<std::size_t, std::string_view>> lateTags; ///< where a union starts, and its tag's member
};

Survey survey(std::string_view text, Progress& progress)
{
    Survey found;
    std::size_t unionStart = 0;
    std::size_t unionOwner = 0;
    for (KeyScanner scanner(text); scanner.nextKey();) {
        progress.poll();
        const std::string_view key = scanner.key();
        if (scanner.depth() == kOperatorDepth + 1) {
            found.hasOldCustomNames = found.hasOldCustomNames || key == "identifier" || key == "config";
        } else if (scanner.depth() == kOperatorDepth && key == "attribute") {
            unionStart = scanner.keyStart();
            unionOwner = scanner.operatorCount();
        } else if (key == "attribute_type" && unionOwner && unionOwner == scanner.operatorCount()) {
            found.lateTags.emplace_back(unionStart, scanner.member());
            unionOwner = 0;
        }
    }
    return found;
}

/// The parser needs a union's tag before its table. This keeps every other member on its line.
std::string withTagsFirst(std::string_view text, const Survey& found)
{
    std::string result;
    std::size_t copied = 0;
    for (const auto& [unionStart, tag] : found.lateTags) {
        const auto tagStart = static_cast<std::size_t>(tag.data() - text.data());
        const std::string_view between = text.substr(unionStart, tagStart - unionStart);
        result.append(text.substr(copied, unionStart - copied)).append(tag).append(",").append(between);
        copied = tagStart + tag.size();
        // `between` ends in a comma of its own, and the parser takes one before a closing brace.
        if (const std::string_view next = KeyScanner(text.substr(copied)).token(); next == ",")
            copied = static_cast<std::size_t>(next.data() - text.data()) + 1;
    }
    return result.append(text.substr(copied));
}

QByteArray encode(const std::string& schema, const char* rootType, const std::string& text, const QString& place)
{
    flatbuffers::Parser parser;
    parser.opts.allow_non_utf8 = true;
    loadSchema(parser, schema);
    parser.SetRootType(rootType);
    if (parser.ParseJson(text.c_str()))
        return {reinterpret_cast<const char*>(parser.builder_.GetBufferPointer()), parser.builder_.GetSize()};

    static const QRegularExpression kError(uR"((\d+)\D+(\d+)\D+?error: (.*))"_s);
    const QRegularExpressionMatch parts = kError.match(decodedText(parser.error_));
    const QString cause = parts.hasMatch() ? parts.captured(3) : decodedText(parser.error_);
    const QString position = u"line %1, column %2"_s.arg(parts.captured(1), parts.captured(2));
    throw Failure(place.isEmpty() && parts.hasMatch() ? position : place,
                  u"not valid TOSA JSON: %1"_s.arg(printable(elided(cause, 200))));
}

} // namespace

bool isTosaJson(std::string_view text)
{
    return !findVersion(text).empty();
}

QByteArray encodeJsonVersion(std::string_view text)
{
    return encode(schemaText(Schema::Before1), "Header", '{' + std::string(findVersion(text)) + '}', u"version"_s);
}

QByteArray encodeJson(std::string_view text, Schema schema, Progress& progress)
{
    if (text.size() > kLargestJson)
        throw Failure(u"TOSA JSON is limited to %1; use the binary form"_s.arg(counted(kLargestJson, u"byte"_s)));
    const Survey found = survey(text, progress);
    QByteArray source = QByteArray::fromStdString(schemaText(schema));
    if (found.hasOldCustomNames && schema == Schema::Before1)
        source.replace("operator_name", "identifier").replace("domain_name", "config");
    return encode(source.toStdString(), "TosaGraph", withTagsFirst(text, found), {});
}

} // namespace irscope::tosa

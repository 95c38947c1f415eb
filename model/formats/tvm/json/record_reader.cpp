#include "model/formats/tvm/json/record_reader.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <simdjson.h>

#include <algorithm>
#include <array>

namespace irscope {
namespace {

namespace json = simdjson::ondemand;
using Field = RecordTable::Field;
using LeafKey = RecordTable::Leaf::Key;

static_assert(Source::kPadding >= simdjson::SIMDJSON_PADDING);

/// FFI leaves whose `data` is a list of plain numbers.
bool holdsNumbers(std::string_view type)
{
    return type == "ffi.Shape" || type == "Device";
}

bool isBareWord(std::string_view token)
{
    static constexpr std::array<std::string_view, 6> kWords{"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    return std::ranges::find(kWords, token) != kWords.end();
}

bool isNumber(std::string_view token)
{
    double ignored = 0;
    const char* end = token.data() + token.size();
    return !token.empty() && token.find_first_not_of("0123456789+-.eE") == std::string_view::npos
           && std::from_chars(token.data(), end, ignored).ptr == end;
}

/// simdjson finds the structure. Strings are then taken from the file at the same offsets, so that
/// they are not copied and keep any raw bytes.
class TableReader {
public:
    TableReader(const std::shared_ptr<const Source>& source, Progress& progress)
        : m_source(*source)
        , m_text(source->text())
        , m_parsed(m_text)
        , m_progress(progress)
        , m_table(source)
    {
    }

    RecordTable read() &&
    {
        json::parser parser;
        json::document document;
        simdjson::error_code error = index(parser, document);
        if (error == simdjson::UTF8_ERROR || error == simdjson::UNESCAPED_CHARS) {
            maskRawBytes();
            error = index(parser, document);
        }
        if (error == simdjson::MEMALLOC)
            throw std::bad_alloc();
        json::object top;
        if (error || (error = document.get_object().get(top)))
            failWithoutOffset(error);
        try {
            readTop(top);
        } catch (const simdjson::simdjson_error&) {
            const char* at = nullptr;
            if (document.current_location().get(at) || offsetOf(at) > m_text.find_last_not_of(" \t\r\n"))
                failCutShort();
            fail(offsetOf(at), u"not valid JSON: a comma, colon, quote or bracket is missing or misplaced"_s);
        }
        if (const char* rest = nullptr; !document.current_location().get(rest))
            fail(offsetOf(rest), u"not valid JSON: text follows the end of the document"_s);
        return std::move(m_table);
    }

private:
    simdjson::error_code index(json::parser& parser, json::document& document) const
    {
        return parser.iterate(m_parsed.data(), m_parsed.size(), m_parsed.size() + Source::kPadding).get(document);
    }

    void maskRawBytes()
    {
        m_masked.assign(m_text).append(Source::kPadding, '\0');
        const auto isRaw = [](unsigned char byte) {
            return byte >= 0x80 || (byte < 0x20 && byte != '\t' && byte != '\n' && byte != '\r');
        };
        std::replace_if(m_masked.begin(), m_masked.end() - Source::kPadding, isRaw, '?');
        m_parsed = std::string_view(m_masked).substr(0, m_text.size());
    }

    std::size_t offsetOf(const char* parsed) const { return parsed - m_parsed.data(); }
    std::size_t offsetOf(json::value value) const { return offsetOf(value.raw_json_token().data()); }
    static char firstOf(json::value value) { return value.raw_json_token().front(); }

    [[noreturn]] void fail(std::size_t offset, const QString& cause) const
    {
        throw Failure(placeInText(m_text, offset), cause);
    }

    [[noreturn]] void failCutShort() const
    {
        fail(m_text.size(), u"the JSON ends too early; the file may be cut short"_s);
    }

    /// simdjson's first pass does not say where. Qt's parser does, once it is spared the words that it would stop at.
    [[noreturn]] void failWithoutOffset(simdjson::error_code error) const
    {
        bool isInString = false;
        qint64 depth = 0;
        for (std::size_t at = 0; at < m_text.size(); at += m_text[at] == '\\' ? 2 : 1) {
            isInString = isInString != (m_text[at] == '"');
            depth += isInString ? 0 : (m_text[at] == '{') - (m_text[at] == '}');
            if (isInString && (m_text[at] == '\n' || m_text[at] == '\r' || m_text[at] == '\t'))
                fail(at, u"not valid JSON: a string holds a raw line break or tab, or lacks a quote"_s);
        }
        if (depth > 0 && m_text[m_text.find_last_not_of(" \t\r\n")] != '}')
            failCutShort();
        QByteArray strict(m_parsed.data(), static_cast<qsizetype>(m_parsed.size()));
        parseJson(viewOf(strict.replace("NaN", "0  ").replace("Infinity", "0       ")));
        fail(0, error == simdjson::INCORRECT_TYPE ? u"the top level must be an object"_s : u"not valid JSON"_s);
    }

    json::value expect(json::value value, char opening, std::string_view key, const QString& what) const
    {
        if (offsetOf(value) >= m_text.size())
            failCutShort();
        if (firstOf(value) != opening)
            fail(offsetOf(value), u"%1 must be %2"_s.arg(printable(key), what));
        return value;
    }
    json::object objectOf(json::value value, std::string_view key) const
    {
        return expect(value, '{', key, u"an object"_s).get_object();
    }
    json::array arrayOf(json::value value, std::string_view key) const
    {
        return expect(value, '[', key, u"a list"_s).get_array();
    }
    std::string_view stringOf(json::value value, std::string_view key)
    {
        return stringAt(expect(value, '"', key, u"a string"_s).get_raw_json_string().value().raw());
    }
    std::string_view keyOf(json::field& member) { return stringAt(member.key().raw()); }

    std::string_view stringAt(const char* parsed)
    {
        const std::size_t start = offsetOf(parsed);
        const std::size_t end = quoteOrEscapeFrom(start);
        return m_text[end] == '"' ? m_text.substr(start, end - start) : unescapedAt(start);
    }

    /// simdjson has seen to it that every string ends.
    std::size_t quoteOrEscapeFrom(std::size_t at) const
    {
        // Most strings end before a search has started, and a tensor is searched in pieces that stay in the cache.
        static constexpr std::size_t kShort = 32;
        static constexpr std::size_t kPiece = 16 << 10;
        for (const std::size_t limit = at + kShort; at < limit; ++at) {
            if (m_text[at] == '"' || m_text[at] == '\\')
                return at;
        }
        for (;; at += kPiece) {
            const std::string_view piece = m_text.substr(at, kPiece);
            const std::size_t quote = piece.find('"');
            if (const std::size_t found = std::min(quote, piece.substr(0, quote).find('\\')); found < piece.size())
                return at + found;
        }
    }

    /// Millions of keys spell a few dozen names, so most are found without hashing.
    Symbol symbolOf(std::string_view name)
    {
        const std::size_t mix =
            name.empty() ? 0 : 31 * name.size() + 7 * static_cast<std::size_t>(name.front()) + name.back();
        Symbol& recent = m_recentSymbols[mix % m_recentSymbols.size()];
        if (recent >= m_table.symbolCount() || m_table.nameOf(recent) != name)
            recent = m_table.intern(name);
        return recent;
    }

    std::string_view unescapedAt(std::size_t at)
    {
        static constexpr std::string_view kEscapes = "rnt\"\\/bf";
        static constexpr std::string_view kMeanings = "\r\n\t\"\\/\b\f";
        static constexpr std::size_t kKnownToTvm = 5;
        std::string text;
        while (m_text[at] != '"') {
            if (m_text[at] != '\\') {
                text += m_text[at++];
                continue;
            }
            const std::size_t escape = kEscapes.find(m_text[at + 1]);
            if (escape >= kKnownToTvm && !m_table.header().firstForeignEscape)
                m_table.header().firstForeignEscape = at;
            if (escape == std::string_view::npos) {
                text += codeUnitsAt(at).toStdString();
            } else {
                text += kMeanings[escape];
                at += 2;
            }
        }
        return m_table.keep(text);
    }

    /// A run of \uXXXX, since one character may take two.
    QString codeUnitsAt(std::size_t& at) const
    {
        const std::size_t start = at;
        QString units;
        for (; m_text.substr(at).starts_with("\\u"); at += 6) {
            std::uint16_t unit = 0;
            const char* digits = m_text.data() + at + 2;
            if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4)
                fail(at, u"not valid JSON: \\u needs four hexadecimal digits"_s);
            units += QChar(unit);
        }
        if (units.isEmpty() || !units.isValidUtf16())
            fail(start, u"not valid JSON: this escape stands for no character"_s);
        return units;
    }

    /// Any value as the JSON text that the file has for it.
    std::string_view jsonOf(json::value value)
    {
        const char first = firstOf(value);
        const bool isContainer = first == '{' || first == '[';
        const std::string_view parsed = isContainer ? simdjson::to_json_string(value).value() : value.raw_json_token();
        const std::string_view padded = m_text.substr(std::min(offsetOf(parsed.data()), m_text.size()), parsed.size());
        const std::string_view text = padded.substr(0, padded.find_last_not_of(" \t\r\n") + 1);
        if (first == '"')
            stringOf(value, {});
        else if (!isContainer && !isNumber(text) && !isBareWord(text))
            fail(offsetOf(parsed.data()), u"not valid JSON: a value was expected"_s);
        return text;
    }

    /// Skipping a container checks only its brackets, and what is kept may be written out again.
    RecordTable::ForeignMember foreignMember(std::string_view key, json::value value)
    {
        const std::size_t offset = offsetOf(value);
        const std::string_view text = jsonOf(value);
        if (text.front() == '{' || text.front() == '[') {
            try {
                parseJson(m_parsed.substr(offset, text.size()));
            } catch (const Failure& failure) {
                fail(offset, u"in %1: %2"_s.arg(printable(key), failure.diagnostic().message));
            }
        }
        return {key, text};
    }

    Index indexOf(json::value value, std::string_view key)
    {
        const std::string_view text = jsonOf(value);
        if (const auto index = parseNumber<Index>(text))
            return *index;
        if (text.find_first_not_of("-0123456789") != std::string_view::npos)
            fail(text.data() - m_text.data(), u"%1 takes whole numbers only"_s.arg(printable(key)));
        return kNone;
    }

    void readFields(json::value value, std::string_view key, std::vector<Field>& fields)
    {
        fields.clear();
        ++m_objectNumber;
        for (json::field member : objectOf(value, key)) {
            const Symbol name = symbolOf(keyOf(member));
            const json::value content = member.value();
            m_lastObjectWith.resize(m_table.symbolCount());
            if (std::exchange(m_lastObjectWith[name], m_objectNumber) == m_objectNumber)
                failTwice(content, m_table.nameOf(name));
            const bool isString = firstOf(content) == '"';
            fields.emplace_back(name, isString ? stringOf(content, key) : jsonOf(content), isString);
        }
    }

    std::vector<std::string_view> stringsOf(json::value value, std::string_view key)
    {
        std::vector<std::string_view> strings;
        for (const json::value item : arrayOf(value, key)) {
            m_progress.poll();
            strings.push_back(stringOf(item, "an item of this list"));
        }
        return strings;
    }

    [[noreturn]] void failTwice(json::value value, std::string_view key) const
    {
        fail(offsetOf(value), u"the key %1 stands twice, so it is unclear which one counts"_s.arg(printable(key)));
    }

    void noteKey(std::vector<std::string_view>& seen, std::string_view key, json::value value) const
    {
        static constexpr std::size_t kMostKeys = 1000;
        if (std::ranges::find(seen, key) != seen.end())
            failTwice(value, key);
        if (seen.size() == kMostKeys)
            fail(offsetOf(value), u"this object has more than %1 keys"_s.arg(kMostKeys));
        seen.push_back(key);
    }

    void readTop(json::object top)
    {
        RecordTable::Header& header = m_table.header();
        header.hasTensorList = false;
        std::vector<std::string_view> seen;
        for (json::field member : top) {
            const std::string_view key = keyOf(member);
            const json::value value = member.value();
            noteKey(seen, key, value);
            if (key == "root" || key == "root_index") {
                header.layout = key == "root" ? RecordTable::Layout::Classic : RecordTable::Layout::Ffi;
                header.root = indexOf(value, key);
            } else if (key == "nodes") {
                for (const json::value record : arrayOf(value, key))
                    readRecord(record);
            } else if (key == "b64ndarrays") {
                header.tensors = stringsOf(value, key);
                header.hasTensorList = true;
            } else if (key == "attrs" || (key == "metadata" && m_source.mentionsKey("root_index"))) {
                readFields(value, key, header.metadata);
            } else {
                header.foreignMembers.push_back(foreignMember(key, value));
            }
        }
        const auto has = [&](std::string_view key) { return std::ranges::find(seen, key) != seen.end(); };
        if (!has("nodes"))
            throw Failure(u"top level"_s, u"the key nodes, which holds TVM's records, is missing"_s);
        if (has("root") == has("root_index"))
            throw Failure(u"top level"_s, u"exactly one of the keys root and root_index must name the root record"_s);
    }

    void readRecord(json::value value)
    {
        const std::size_t offset = offsetOf(value);
        m_progress.report(offset, m_text.size());
        const Index record = m_table.append(kNone);
        m_recordKeys.clear();
        std::vector<RecordTable::ForeignMember> foreign;
        std::string_view listText;
        for (json::field member : objectOf(value, "a record")) {
            const std::string_view key = keyOf(member);
            const json::value content = member.value();
            noteKey(m_recordKeys, key, content);
            if (key == "type_key" || (key == "type" && m_table.type(record) == kNone && isFfi())) {
                m_table.setType(record, symbolOf(stringOf(content, key)));
            } else if (key == "attrs" || (key == "data" && firstOf(content) == '{' && isFfi())) {
                readFields(content, key, m_fields);
                m_table.setFields(record, m_fields, true);
            } else if (key == "data" && (firstOf(content) == '[' || !isFfi())) {
                listText = m_text.substr(offsetOf(content));
                readItems(record, content);
            } else if (key == "keys") {
                m_table.setKeys(record, stringsOf(content, key));
            } else if (const auto leafKey = leafKeyOf(key, content); leafKey && !m_table.leaf(record)) {
                m_table.setLeaf(record,
                                {{*leafKey, leafKey == LeafKey::DataJson ? jsonOf(content) : stringOf(content, key)}});
            } else {
                foreign.push_back(foreignMember(key, content));
            }
        }
        if (m_table.type(record) == kNone)
            fail(offset, u"record %1 does not name its type"_s.arg(record));
        if (!listText.empty() && holdsNumbers(m_table.typeName(record))) {
            m_table.setItems(record, {});
            m_table.setLeaf(record, {{LeafKey::DataJson, listText.substr(0, listText.find(']') + 1)}});
        }
        if (!foreign.empty())
            m_table.setForeignMembers(record, std::move(foreign));
    }

    void readItems(Index record, json::value list)
    {
        m_items.clear();
        for (const json::value item : arrayOf(list, "data"))
            m_items.push_back(indexOf(item, "data"));
        m_table.setItems(record, m_items, true);
    }

    static std::optional<LeafKey> leafKeyOf(std::string_view key, json::value value)
    {
        if (key == "data")
            return firstOf(value) == '"' ? LeafKey::DataString : LeafKey::DataJson;
        if (key == "repr_str")
            return LeafKey::ReprStr;
        if (key == "repr_b64")
            return LeafKey::ReprB64;
        return key == "global_key" ? std::optional(LeafKey::GlobalKey) : std::nullopt;
    }

    /// The root's key may follow the records, so look ahead, once and only when a record raises the question.
    bool isFfi()
    {
        if (!m_isFfi)
            m_isFfi = m_source.mentionsKey("root_index");
        return *m_isFfi;
    }

    const Source& m_source;
    std::string_view m_text;
    std::string_view m_parsed;
    std::string m_masked;
    Progress& m_progress;
    RecordTable m_table;
    std::optional<bool> m_isFfi;

    std::array<Symbol, 256> m_recentSymbols{};
    std::vector<Field> m_fields;
    std::vector<Index> m_items;
    std::vector<std::string_view> m_recordKeys;
    std::vector<Index> m_lastObjectWith;
    Index m_objectNumber = 0;
};

} // namespace

RecordTable readRecordTable(const std::shared_ptr<const Source>& source, Progress& progress)
{
    progress.beginStage(u"Reading records"_s);
    return TableReader(source, progress).read();
}

} // namespace irscope

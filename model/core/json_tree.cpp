#include "model/core/json_tree.h"

#include "model/core/failure.h"
#include "model/core/fresh_memory.h"
#include "model/core/parallel.h"
#include "model/core/source.h"
#include "model/core/text.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QRegularExpression>

#include <simdjson.h>

#include <algorithm>
#include <bit>

namespace irscope {
namespace {

namespace dom = simdjson::dom;

static_assert(Source::kPadding >= simdjson::SIMDJSON_PADDING);

/// A little more than Qt's parser allows. It bounds the recursion below.
constexpr std::size_t kDeepestJson = 1026;

dom::element elementIn(JsonView view)
{
    return std::bit_cast<dom::element>(view);
}

JsonView viewOfElement(dom::element element)
{
    // Word by word, since one wide load of what was just stored in halves would stall the processor.
    struct Words {
        std::uintptr_t document;
        std::uintptr_t position;
    };
    const auto [document, position] = std::bit_cast<Words>(element);
    return std::bit_cast<JsonView>(Words{document, position});
}

template <typename T>
bool unpackJson(JsonView view, T& content)
{
    return !view.isUndefined() && elementIn(view).get(content) == simdjson::SUCCESS;
}

template <typename T>
void appendBitsOf(T number, std::string& bytes)
{
    bytes.append(std::bit_cast<std::array<char, sizeof(T)>>(number).data(), sizeof(T));
}

void appendFingerprintOf(dom::element element, std::string& bytes)
{
    // UTF-8 never holds this byte.
    constexpr char kEnd = '\xFF';
    bytes += static_cast<char>(element.type());
    switch (element.type()) {
    case dom::element_type::STRING:
        bytes.append(element.get_string().value_unsafe());
        break;
    case dom::element_type::INT64:
        appendBitsOf(element.get_int64().value_unsafe(), bytes);
        break;
    case dom::element_type::ARRAY:
        for (const dom::element item : dom::array(element))
            appendFingerprintOf(item, bytes);
        break;
    case dom::element_type::OBJECT:
        for (const dom::key_value_pair member : dom::object(element))
            appendFingerprintOf(member.value, (bytes += ':').append(member.key) += kEnd);
        break;
    default:
        bytes += simdjson::minify(element);
    }
    bytes += kEnd;
}

/// Maps a little less memory than the parser will fill, going by a sample of the text. Done beside the parser, this
/// takes 20 ms off opening a file of 40 MB.
void mapMemoryAhead(std::uint32_t* tokens, dom::document& document, std::string_view text)
{
    constexpr std::size_t kSample = 1024;
    constexpr std::size_t kTimes = 256;
    std::size_t words = 0;
    std::size_t stringBytes = 0;
    for (std::size_t at = 0; at + kSample * kTimes <= text.size(); at += kSample * kTimes) {
        for (const char character : text.substr(at, kSample)) {
            if (std::string_view("{}[],:").find(character) != std::string_view::npos)
                ++words;
            else if (character > ' ')
                ++stringBytes;
        }
    }
    // The sample also counts the commas inside strings, so the guess is kept to the size of the text.
    mapNow(tokens, std::min(text.size(), kTimes * words * 3 / 2 * sizeof(*tokens)));
    mapNow(document.tape.get(), std::min(text.size(), kTimes * words * sizeof(document.tape[0])));
    mapNow(document.string_buf.get(), kTimes * stringBytes);
}

bool parseInto(dom::document& document, std::string_view padded, std::size_t deepest)
{
    constexpr std::size_t kBytesPerItem = 256;
    dom::parser parser;
    simdjson::error_code error = parser.allocate(padded.size(), deepest);
    if (!error)
        error = document.allocate(std::max(padded.size(), dom::MINIMAL_DOCUMENT_CAPACITY));
    if (!error) {
        std::uint32_t* const tokens = parser.implementation->structural_indexes.get();
        doBoth(
            padded.size() / kBytesPerItem,
            [&] { error = parser.parse_into_document(document, padded.data(), padded.size(), false).error(); },
            [&] { mapMemoryAhead(tokens, document, padded); });
    }
    if (error == simdjson::MEMALLOC)
        throw std::bad_alloc();
    return !error;
}

/// Qt says where the text is broken, or mends what only simdjson refuses, such as a raw tab or a number of 30 digits.
simdjson::padded_string strictJsonOf(std::string_view text)
{
    static const QRegularExpression kHalfCharacter(uR"((?<!\\)((?:\\\\)*)\\ud[89a-f]..)"_s);
    QString strict = QString::fromUtf8(parseJson(text).toJson(QJsonDocument::Compact));
    return {viewOf(strict.replace(kHalfCharacter, u"\\1\uFFFD"_s).toUtf8())};
}

} // namespace

bool JsonView::isObject() const
{
    return !isUndefined() && elementIn(*this).is_object();
}

bool JsonView::isArray() const
{
    return !isUndefined() && elementIn(*this).is_array();
}

bool JsonView::isString() const
{
    return !isUndefined() && elementIn(*this).is_string();
}

std::string_view JsonView::utf8() const
{
    std::string_view text;
    return unpackJson(*this, text) ? text : std::string_view();
}

QString JsonView::toString() const
{
    const std::string_view text = utf8();
    return QString::fromUtf8(text.data(), std::ssize(text));
}

bool JsonView::readWhole(std::int64_t& whole) const
{
    if (unpackJson(*this, whole))
        return true;
    double real = 0;
    if (!unpackJson(*this, real))
        return false;
    const QJsonValue number(real);
    whole = number.toInteger(0);
    return whole == number.toInteger(1);
}

QJsonValue JsonView::toValue() const
{
    if (isString())
        return toString();
    if (const auto whole = wholeNumber())
        return qint64{*whole};
    if (double real = 0; unpackJson(*this, real))
        return real;
    if (bool truth = false; unpackJson(*this, truth))
        return truth;
    if (isArray()) {
        QJsonArray list;
        for (const JsonView item : items())
            list.append(item.toValue());
        return list;
    }
    if (isObject()) {
        QJsonObject object;
        for (const Member& member : members())
            object.insert(member.name(), member.value.toValue());
        return object;
    }
    return isUndefined() ? QJsonValue::Undefined : QJsonValue::Null;
}

void JsonView::appendFingerprint(std::string& bytes) const
{
    if (isUndefined())
        bytes += '?';
    else
        appendFingerprintOf(elementIn(*this), bytes);
}

JsonView JsonView::at(std::size_t position) const
{
    dom::array list;
    dom::element item;
    return unpackJson(*this, list) && !list.at(position).get(item) ? viewOfElement(item) : JsonView();
}

QVarLengthArray<JsonView, 8> JsonView::items() const
{
    QVarLengthArray<JsonView, 8> all;
    if (dom::array list; unpackJson(*this, list)) {
        all.reserve(static_cast<qsizetype>(list.size()));
        for (const dom::element item : list)
            all.append(viewOfElement(item));
    }
    return all;
}

QVarLengthArray<JsonView::Member, 8> JsonView::members() const
{
    QVarLengthArray<Member, 8> all;
    if (dom::object object; unpackJson(*this, object)) {
        for (const dom::key_value_pair member : object)
            all.append({member.key, viewOfElement(member.value)});
    }
    std::ranges::reverse(all);
    std::ranges::stable_sort(all, {}, &Member::key);
    const auto haveOneKey = [](const Member& a, const Member& b) { return a.key == b.key; };
    all.erase(std::unique(all.begin(), all.end(), haveOneKey), all.end());
    return all;
}

void JsonView::pickInto(std::span<const std::string_view> keys, std::span<JsonView> values) const
{
    dom::object object;
    if (!unpackJson(*this, object))
        return;
    for (auto member = object.begin(), end = object.end(); member != end; ++member) {
        if (const auto key = std::ranges::find(keys, member.key()); key != keys.end())
            values[key - keys.begin()] = viewOfElement(member.value());
    }
}

JsonTree::JsonTree(std::string_view text)
{
    const auto document = std::make_shared<dom::document>();
    if (!parseInto(*document, text, simdjson::DEFAULT_MAX_DEPTH)
        && !parseInto(*document, strictJsonOf(text), kDeepestJson))
        throw Failure(u"not valid JSON"_s);
    m_root = viewOfElement(document->root());
    m_document = document;
}

} // namespace irscope

#include "model/core/failure.h"
#include "model/formats/tvm/json/record_reader.h"
#include "model/formats/tvm/text/reading.h"
#include "model/formats/tvm/upgrade/result_checks.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope::relay_text {
namespace {

/// Of TVM 0.7 and later, of 0.6, and of 0.5.
constexpr std::string_view kHeadings[]{"#[metadata]", "METADATA:", "# meta data"};

std::size_t findHeading(std::string_view text)
{
    for (const std::string_view heading : kHeadings) {
        for (auto at = text.find(heading); at != std::string_view::npos; at = text.find(heading, at + 1)) {
            const std::size_t before = text.substr(0, at).find_last_not_of(" \t");
            const std::size_t after = text.find_first_not_of(" \t", at + heading.size());
            const bool endsLine = after == std::string_view::npos || text[after] == '\n' || text[after] == '\r';
            if (before != std::string_view::npos && (text[before] == '\n' || text[before] == '}')
                && (endsLine || text[after] == '{'))
                return at;
        }
    }
    return text.size();
}

/// Other output may follow. TVM indents all of its JSON but the last brace.
std::size_t endOfJson(std::string_view text, std::size_t start)
{
    const bool isIndented = text.substr(start).starts_with("{\n ") || text.substr(start).starts_with("{\r\n ");
    if (const std::size_t last = isIndented ? text.find("\n}", start) : std::string_view::npos; last < text.size())
        return last + 2;
    const std::size_t last = text.find_last_not_of(" \t\r\n\"");
    return text[last] == '}' ? last + 1 : text.size();
}

/// Of a place such as "line 3, column 7". Zero for any other.
std::size_t offsetOfPlace(std::string_view json, const QString& place)
{
    static const QRegularExpression kPlace(uR"(^line (\d+), column (\d+)$)"_s);
    const QRegularExpressionMatch match = kPlace.match(place);
    if (!match.hasMatch())
        return 0;
    std::size_t start = 0;
    for (qint64 line = match.captured(1).toLongLong(); line > 1; --line)
        start = json.find('\n', start) + 1;
    return start + match.captured(2).toULongLong() - 1;
}

RecordTable readSoundTable(std::string_view json, Progress& progress)
{
    QByteArray bytes;
    bytes.reserve(std::ssize(json) + Source::kPadding);
    RecordTable table = readRecordTable(Source::fromBytes(std::move(bytes.append(json))), progress);
    const std::string_view root = table.typeName(table.header().root);
    if (table.header().layout != RecordTable::Layout::Classic || (root != "Map" && root != "StrMap"))
        throw Failure(u"the root is no map from types to their objects"_s);
    // An index beyond the table would come to mean a record of the text.
    const Release release = Release::parse(table.stamp().value_or("")).value_or(kNewestRelease);
    upgrade::requireSoundIndices(table, upgrade::Origin::given(std::clamp(release, kOldestRelease, kNewestRelease)),
                                 progress);
    return table;
}

} // namespace

MetadataSection readMetadata(std::string_view text, Progress& progress)
{
    MetadataSection section{.start = findHeading(text), .end = text.size()};
    if (section.start == text.size())
        return section;
    const std::size_t start = text.find('{', section.start);
    if (start == std::string_view::npos) {
        section.error.emplace(section.start, u"the metadata section is empty; the file may be cut short"_s);
        return section;
    }
    const std::string_view json = text.substr(start, endOfJson(text, start) - start);
    try {
        section.table = readSoundTable(json, progress);
        section.end = start + json.size();
    } catch (const Failure& failure) {
        const Diagnostic& cause = failure.diagnostic();
        const std::size_t offset = offsetOfPlace(json, cause.place);
        section.error.emplace(start + offset, u"in the metadata section, "_s + (offset ? cause.message : cause.text()));
    }
    return section;
}

} // namespace irscope::relay_text

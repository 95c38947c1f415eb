#include "model/formats/tvm/text/text_listing.h"

#include <algorithm>

namespace irscope::relay_text {
namespace {

constexpr std::size_t kLongestWholeSignature = 100;
constexpr std::size_t kLongestListedLine = 4000;
constexpr std::size_t kLongestListedMetadata = 2000;

void appendLine(Listing& listing, std::size_t indentation, std::string_view line, Index record)
{
    line = line.substr(0, line.find_last_not_of(" \r") + 1);
    if (!listing.recordOfLine.empty())
        listing.text += u'\n';
    listing.text.resize(listing.text.size() + static_cast<qsizetype>(indentation), u' ');
    const std::string_view shown = line.substr(0, kLongestListedLine);
    if (std::ranges::all_of(shown, [](char letter) { return letter >= ' ' && letter <= '~'; }))
        listing.text += QLatin1StringView(shown.data(), std::ssize(shown));
    else
        listing.text += printable(viewOf(QByteArray(shown.data(), std::ssize(shown)).replace('\t', "    ")));
    if (shown.size() < line.size())
        listing.text += u'…';
    listing.recordOfLine.push_back(record);
}

/// `marks` are those of the line, which starts at `start`.
void appendMarkedLine(Listing& listing, std::string_view line, std::size_t start, std::span<const Mark> marks)
{
    const auto parameter = std::ranges::find(marks, Mark::Kind::Parameter, &Mark::kind);
    if (parameter == marks.end() || line.size() <= kLongestWholeSignature) {
        const auto chosen = parameter == marks.end() ? marks.begin() : parameter;
        return appendLine(listing, 0, line, marks.empty() ? kNone : chosen->record);
    }
    const std::size_t indentation = std::min<std::size_t>(line.find_first_not_of(' '), kLongestWholeSignature) + 4;
    std::size_t done = 0;
    Index record = marks.front().record;
    for (const Mark& mark : marks) {
        if (mark.kind != Mark::Kind::Parameter || mark.offset - start <= line.find_first_not_of(" \t"))
            continue;
        appendLine(listing, done ? indentation : 0, line.substr(done, mark.offset - start - done), record);
        done = mark.offset - start;
        record = mark.record;
    }
    appendLine(listing, done ? indentation : 0, line.substr(done), record);
}

} // namespace

Listing listText(std::string_view text, const MetadataSection& metadata, std::vector<Mark> marks)
{
    std::ranges::sort(marks, {}, [](const Mark& mark) { return std::pair(mark.offset, mark.kind); });
    const std::size_t metadataSize = text.size() - metadata.start;
    const bool elides = metadataSize > kLongestListedMetadata;
    const std::string_view shown = elides ? text.substr(0, metadata.start) : text;
    Listing listing;
    auto first = marks.cbegin();
    for (std::size_t start = 0, end = 0; start < shown.size(); start = end + 1) {
        end = std::min(shown.find('\n', start), shown.size());
        const auto last = std::find_if(first, marks.cend(), [&](const Mark& mark) { return mark.offset >= end; });
        appendMarkedLine(listing, shown.substr(start, end - start), start, {first, last});
        first = last;
    }
    if (elides) {
        const std::string_view section = text.substr(metadata.start);
        appendLine(listing, 0, section.substr(0, section.find_first_of("\n{")), kNone);
        const QString summary = u"// %1 of JSON are not shown."_s.arg(counted(metadataSize, u"byte"_s));
        appendLine(listing, 0, summary.toStdString(), kNone);
    }
    return listing;
}

} // namespace irscope::relay_text

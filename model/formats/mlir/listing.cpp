#include "model/formats/mlir/listing.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::mlir {
namespace {

constexpr std::size_t kLongestShownRun = 160;
constexpr std::size_t kShownOfRun = 40;
constexpr std::size_t kLongestShownLine = 4000;

/// From here on, the text is about this record.
struct Mark {
    const char* at = nullptr;
    Index record = kNone;
    bool breaksLine = false;
};

std::vector<Mark> marksOf(const Module& module)
{
    std::vector<Mark> marks;
    marks.reserve(2 * module.operations.size() + module.arguments.size());
    for (Index index = 0; index < module.operations.size(); ++index) {
        const Operation& it = module.operations[index];
        if (it.role == Role::Module || it.role == Role::Function)
            continue;
        marks.push_back({it.text.data(), index});
        for (const Index region : it.regions) {
            if (module.regions[region].end)
                marks.push_back({module.regions[region].end, index});
        }
        marks.push_back({it.text.data() + it.text.size() - 1});
    }
    for (const Index value : module.arguments) {
        const SsaValue& it = module.values[value];
        const Block& block = module.blocks[it.block];
        const bool isParameter = module.operations[module.regions[block.region].owner].role == Role::Function;
        if (!isParameter && block.label.empty())
            continue;
        marks.push_back({it.name.data(), module.recordOf(value), isParameter && value != block.arguments.first});
        marks.push_back({it.name.data() + 1});
    }
    std::ranges::stable_sort(marks, {}, &Mark::at);
    return marks;
}

/// Where the string or the elements that start at that character end, or 0 if none start there.
std::size_t endOfRun(std::string_view line, std::size_t at)
{
    const std::string_view before = line.substr(0, at);
    if (line[at] == '<' && (before.ends_with("dense") || before.ends_with("array") || before.ends_with("sparse")))
        return std::min(line.find('>', at), line.size());
    if (line[at] != '"')
        return 0;
    std::size_t end = at;
    do
        end = line.find('"', end + 1);
    while (end != std::string_view::npos && line[end - 1] == '\\');
    return std::min(end, line.size());
}

QString shownLine(std::string_view line)
{
    std::string shown;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const std::size_t end = line.size() > kLongestShownRun ? endOfRun(line, at) : 0;
        if (end > at + kLongestShownRun)
            shown.append(line.substr(at, kShownOfRun)).append("…").append(line.substr(end, 1));
        else if (end > 0)
            shown.append(line.substr(at, end + 1 - at));
        else if (line[at] == '\t')
            shown.append("    ");
        else
            shown += line[at];
        at = std::max(at, end);
        if (shown.size() > kLongestShownLine)
            return printable(std::string_view(shown)) + u'…';
    }
    return printable(std::string_view(shown));
}

} // namespace

Listing listText(const Module& module)
{
    const std::vector<Mark> marks = marksOf(module);
    auto mark = marks.begin();
    Listing listing;
    Index current = kNone;
    for (std::string_view rest = module.source->text(); !rest.empty();) {
        std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        if (line.ends_with('\r'))
            line.remove_suffix(1);
        const QString indent(static_cast<qsizetype>(std::min<std::size_t>(line.find_first_not_of(' '), 40)) + 4, u' ');
        Index first = kNone;
        const Index continued = current;
        const auto endLine = [&](std::string_view text) {
            listing.text += shownLine(text) + u'\n';
            listing.recordOfLine.push_back(first == kNone ? continued : first);
        };
        for (; mark != marks.end() && mark->at < line.data() + line.size(); ++mark) {
            if (mark->breaksLine && first != kNone) {
                const auto length = static_cast<std::size_t>(mark->at - line.data());
                endLine(line.substr(0, length));
                line.remove_prefix(length);
                listing.text += indent;
                first = kNone;
            }
            first = first == kNone ? mark->record : first;
            current = mark->record;
        }
        endLine(line);
    }
    return listing;
}

} // namespace irscope::mlir

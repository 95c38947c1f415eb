#include "model/formats/tvm/json/problem_list.h"

#include "model/core/text.h"

namespace irscope {
namespace {

constexpr Index kRowsPerGroup = 5;
constexpr Index kGroupsPerKind = 100;
constexpr qsizetype kLongestExcerpt = 80;

} // namespace

bool ProblemList::admit(Severity severity, int kind, Index record, std::string_view subject)
{
    const bool exists = record < m_table.size();
    const std::tuple key(kind, exists ? m_table.type(record) : kNone, subject);
    auto group = m_groups.find(key);
    if (group == m_groups.end()) {
        KindTally& tally = m_kinds[kind];
        tally.severity = severity;
        if (tally.groups == kGroupsPerKind) {
            ++tally.unlisted;
            return false;
        }
        ++tally.groups;
        group = m_groups.emplace(key, Group{m_rows.size()}).first;
    }
    if (++group->second.count > kRowsPerGroup)
        return false;
    m_rows.push_back({severity, exists ? m_table.place(record) : QString(), {}, exists ? record : kNone});
    return true;
}

std::vector<Diagnostic> ProblemList::take() &&
{
    for (const auto& [key, group] : m_groups) {
        if (group.count <= kRowsPerGroup)
            continue;
        const Diagnostic first = m_rows[group.firstRow];
        const QString rest = counted(group.count - kRowsPerGroup, u"more problem"_s);
        m_rows.push_back({first.severity, {}, u"%1 like this one: %2"_s.arg(rest, first.text()), first.record});
    }
    for (const auto& [kind, tally] : m_kinds) {
        if (tally.unlisted)
            m_rows.push_back({tally.severity, {}, counted(tally.unlisted, u"further problem"_s) + u" not listed"_s});
    }
    return std::move(m_rows);
}

QString excerpt(std::string_view text)
{
    return elided(printable(text.substr(0, 4 * kLongestExcerpt + 4)), kLongestExcerpt);
}

} // namespace irscope

#include "model/formats/tvm/upgrade/ffi/step_changes.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::upgrade::ffi {

StepChanges::StepChanges(QString step, std::shared_ptr<const ChangeLog> earlier, std::shared_ptr<const void> texts)
    : m_step(std::move(step))
    , m_earlier(std::move(earlier))
    , m_texts(std::move(texts))
{
    for (Index group = 0; m_earlier && group < m_earlier->groups().size(); ++group)
        m_contents.push_back({.earlierGroup = group});
}

void StepChanges::add(const Reason& reason, Index record, Index node, const Description& description)
{
    auto group = std::ranges::find(m_contents, &reason, &Group::reason);
    if (group == m_contents.end())
        group = m_contents.insert(group, {.reason = &reason});
    std::vector<Entry>& entries = group->entries;
    const bool repeats = !entries.empty() && *entries.back().description == description;
    entries.push_back(
        {record, node, repeats ? entries.back().description : &*m_descriptions.insert(description).first});
}

void StepChanges::finish(std::vector<Index> resultRecords, std::vector<Index> readRecords)
{
    m_resultRecords = std::move(resultRecords);
    m_readRecords = std::move(readRecords);
    std::ranges::stable_sort(m_contents, {}, [](const Group& group) {
        return !group.reason ? 1 : group.reason->leads ? 0 : group.reason->keepsMeaning ? 2 : 3;
    });
    for (const Group& group : m_contents) {
        const Reason* reason = group.reason;
        m_groups.push_back(!reason ? m_earlier->groups()[group.earlierGroup]
                                   : ChangeGroup{.step = reason->leads ? u"Operators whose meaning changed"_s : m_step,
                                                 .reason = reason->why,
                                                 .kind = reason->kind,
                                                 .count = static_cast<Index>(group.entries.size()),
                                                 .keepsMeaning = reason->keepsMeaning});
    }
}

Index StepChanges::sourceOfResult(Index record) const
{
    return record < m_readRecords.size() ? sourceRecord(m_readRecords[record]) : kNone;
}

Index StepChanges::originalOf(Index record) const
{
    const Index read = record < m_readRecords.size() ? m_readRecords[record] : kNone;
    return read != kNone && m_resultRecords[read + 1] == record && sourceRecord(read) == read ? read : kNone;
}

Change StepChanges::change(Index group, Index position) const
{
    const Group& content = m_contents[group];
    if (!content.reason) {
        // The graph has one node for each record that the step read, under the next index.
        Change earlier = m_earlier->change(content.earlierGroup, position);
        earlier.resultRecord = earlier.resultRecord == kNone ? kNone : m_resultRecords[earlier.resultRecord + 1];
        return earlier;
    }
    const Entry& entry = content.entries[position];
    const auto shown = [&](std::size_t part) {
        constexpr qsizetype kShown = 200;
        return elided(printable((*entry.description)[part].substr(0, 4 * kShown)), kShown);
    };
    return {.subject = shown(0) + (shown(0).isEmpty() || shown(1).isEmpty() ? QString() : u"."_s) + shown(1),
            .before = shown(2),
            .after = shown(3),
            .sourceRecord = sourceRecord(entry.record),
            .resultRecord = entry.node == kNone ? kNone : m_resultRecords[entry.node]};
}

} // namespace irscope::upgrade::ffi

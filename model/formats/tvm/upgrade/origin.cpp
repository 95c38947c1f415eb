#include "model/formats/tvm/upgrade/origin.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::upgrade {
namespace {

Age ageBy(const Landmark& landmark, const RecordTable& table)
{
    using enum Landmark::Kind;
    const Symbol type = table.findSymbol(landmark.type);
    const Symbol name = table.findSymbol(landmark.field);
    Age age = Age::Unknown;
    for (Index record = 0; record < table.size(); ++record) {
        if (table.type(record) != type)
            continue;
        const RecordTable::Field* field = table.field(record, name);
        if ((landmark.kind == GainedField && field) || (landmark.kind == GainedKeys && table.keys(record)))
            return Age::Newer;
        const bool hasWords = landmark.kind == LostText && field && !parseNumber<Index>(field->text());
        if (hasWords || landmark.kind == GainedField || landmark.kind == Gone)
            age = Age::Older;
    }
    return age;
}

} // namespace

std::optional<Origin> Origin::ofStamp(std::string_view stamp)
{
    const auto release = Release::parse(stamp);
    if (!release)
        return std::nullopt;
    const std::vector<Step>& steps = completeSteps();
    const auto step = std::ranges::find(steps, *release, &Step::to);
    if (step == steps.end())
        return Origin{*release, *release, *release};
    if (stamp.find("dev") != std::string_view::npos)
        return Origin{step->from, *release, *release};
    // No release leaves out the patch number, but TVM's own upgrade does, and it keeps the older records.
    if (std::ranges::count(stamp, '.') == 1 && *release <= upstreamSteps().back().to)
        return Origin{steps.front().from, step->from, *release};
    return Origin{*release, *release, *release};
}

Age Origin::ageAt(const Step& step) const
{
    return step.to <= earliest ? Age::Newer : step.to > latest ? Age::Older : Age::Unknown;
}

Period::Period(const RecordTable& table)
{
    for (const Landmark& landmark : landmarks()) {
        const Age age = ageBy(landmark, table);
        if (age == Age::Newer)
            m_notBefore = std::max(m_notBefore, landmark.day);
        if (age == Age::Older)
            m_before = m_before.empty() ? landmark.day : std::min(m_before, landmark.day);
    }
    // A tool that upgraded the file in part added new forms, but none adds old ones.
    if (!m_before.empty() && m_notBefore >= m_before)
        m_notBefore.clear();
}

Age Period::ageAt(std::string_view day) const
{
    if (!m_before.empty() && m_before <= day)
        return Age::Older;
    return m_notBefore >= day ? Age::Newer : Age::Unknown;
}

} // namespace irscope::upgrade

#include "model/formats/marvell/export_changes.h"

#include "model/core/text.h"

namespace irscope::marvell {

void ExportChanges::add(Reason reason, const Change& change)
{
    const auto append = [this](const QString& text) { return m_text.append(text.toUtf8()).size(); };
    m_changes[reason].push_back({{m_text.size(), append(change.subject), append(change.before), append(change.after)},
                                 change.sourceRecord,
                                 change.resultRecord});
}

Change ExportChanges::change(Index group, Index position) const
{
    const Packed& packed = m_changes[m_reasons[group]][position];
    const auto part = [&](std::size_t which) {
        return QString::fromUtf8(m_text.data() + packed.bounds[which], packed.bounds[which + 1] - packed.bounds[which]);
    };
    return {part(0), part(1), part(2), packed.sourceRecord, packed.resultRecord};
}

void ExportChanges::makeGroups()
{
    using enum ChangeKind;
    const QString backend = u"Graph → backend"_s;
    const std::array<ChangeGroup, ReasonCount> all{
        {{backend, u"Constants are removed from the nodes; kernels refer to them by name."_s, Dropped},
         {backend, u"Kernels are renamed and numbered."_s, Renamed},
         {backend, u"References are renumbered, as inputs come first and constants are gone."_s, Rewritten},
         {backend, u"Attributes are flattened: each loses one level of list."_s, Rewritten},
         {backend, u"Inputs get an id, which is their position, and a layout."_s, Filled},
         {backend, u"Root fields are added."_s, Filled},
         {backend, u"The backend does not read node_row_ptr."_s, Dropped},
         {backend, u"A kernel named a constant other than the one that it reads."_s, Rewritten, 0, true},
         {u"Backend → nodes"_s, u"Constants are renamed after their kernels."_s, Renamed}}};
    for (std::size_t reason = 0; reason < all.size(); ++reason) {
        if (m_changes[reason].empty())
            continue;
        m_groups.emplace_back(all[reason]).count = static_cast<Index>(m_changes[reason].size());
        m_reasons.push_back(reason);
    }
}

} // namespace irscope::marvell

#include "model/document/conversion.h"

#include "model/core/text.h"

namespace irscope {

qint64 changeCount(const ChangeList* changes)
{
    qint64 total = 0;
    for (const ChangeGroup& group : changes ? std::span(changes->groups()) : std::span<const ChangeGroup>())
        total += group.count;
    return total;
}

QString changeKindName(ChangeKind kind)
{
    switch (kind) {
    case ChangeKind::Renamed:
        return u"renamed"_s;
    case ChangeKind::Filled:
        return u"filled in"_s;
    case ChangeKind::Dropped:
        return u"dropped"_s;
    case ChangeKind::Rewritten:
        break;
    }
    return u"rewritten"_s;
}

} // namespace irscope

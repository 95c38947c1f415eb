#include "model/formats/tvm/timings/timing_forms.h"

#include "model/core/text.h"

namespace irscope::timings {

TimingRow profiledCall(const QString& name, QStringView arguments)
{
    TimingRow row{.kernel = name, .isOverhead = name.startsWith("VM::"_L1) || name.startsWith("vm.builtin."_L1)};
    const qsizetype open = arguments.lastIndexOf(u'[');
    const qsizetype close = arguments.lastIndexOf(u']');
    if (open > 0 && close > open && arguments[open - 1].isLetterOrNumber())
        row.shape = shapeOf(arguments.sliced(open + 1, close - open - 1));
    return row;
}

std::optional<QString> shapeOf(QStringView sizes)
{
    QStringList extents;
    for (QStringView size : sizes.split(u',')) {
        size = size.trimmed();
        if (size.isEmpty())
            continue;
        bool isNumber = false;
        extents << QString::number(size.chopped(size.endsWith(u'L')).toULongLong(&isNumber));
        if (!isNumber)
            return {};
    }
    return extents.join(u',');
}

bool isDuration(double microseconds)
{
    return microseconds >= 0 && microseconds < 1e18;
}

void warnOfUnread(TimingTable& table, const QString& firstPlace, qint64 count, const QString& noun)
{
    if (!count)
        return;
    const QString others = count > 1 ? u", like %1 after it"_s.arg(counted(count - 1, noun)) : QString();
    table.problems.push_back(
        {Severity::Warning, firstPlace, u"this %1 gives no name with a time, and is left out%2"_s.arg(noun, others)});
}

} // namespace irscope::timings

#include "model/analysis/timings.h"

#include "model/core/text.h"

namespace irscope {

const QString& TimingRow::name() const
{
    return !node.isEmpty() ? node : !kernel.isEmpty() ? kernel : hash;
}

double TimingTable::microseconds() const
{
    double sum = 0;
    for (const TimingRow& row : rows)
        sum += row.microseconds;
    return sum;
}

TimingsPtr asTimings(const DocumentPtr& document)
{
    return std::dynamic_pointer_cast<const TimingsDocument>(document);
}

QString durationText(double microseconds)
{
    double figure = microseconds;
    QString unit = u" µs"_s;
    for (const QString& larger : {u" ms"_s, u" s"_s}) {
        if (figure >= 999.5) {
            figure /= 1000;
            unit = larger;
        }
    }
    return QString::number(figure, 'f',
                           figure >= 99.95 || figure == 0 ? 0
                           : figure >= 9.995              ? 1
                           : figure >= 1                  ? 2
                                                          : 3)
           + unit;
}

} // namespace irscope

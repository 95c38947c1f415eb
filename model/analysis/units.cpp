#include "model/analysis/units.h"

#include "model/core/text.h"

#include <QLocale>

namespace irscope {

QString roundedBytes(std::int64_t bytes)
{
    return bytes < 1024 ? u"%1 B"_s.arg(bytes) : QLocale(QLocale::English).formattedDataSize(bytes, 1);
}

QString shareText(std::int64_t part, std::int64_t whole)
{
    if (part == 0 || part == whole || whole == 0)
        return part ? u"100%"_s : u"0%"_s;
    const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
    return percent < 0.1 ? u"<0.1%"_s : percent > 99.9 ? u">99.9%"_s : QString::number(percent, 'f', 1) + u'%';
}

QString roundedCost(const Costs& costs, Total Costs::*measure)
{
    const Total& total = costs.*measure;
    if (total.symbolic != 0 || (total.unknownNodes && !total.known))
        return total.shortText();
    if (measure == &Costs::macs || measure == &Costs::parameters)
        return total.roundedText(measure == &Costs::macs ? u"MACs"_s : QString());
    return (total.unknownNodes ? u"≥ "_s : QString()) + roundedBytes(total.known);
}

} // namespace irscope

#include "model/analysis/units.h"

#include "model/core/text.h"

#include <QStringList>

namespace irscope {
namespace {

QString withPrefix(std::int64_t count, double step, const QStringList& prefixes, const QString& unit)
{
    auto scaled = static_cast<double>(count);
    qsizetype power = 0;
    for (; scaled >= 999.5 && power + 1 < prefixes.size(); ++power)
        scaled /= step;
    const int decimals = power == 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
    return u"%1 %2%3"_s.arg(QString::number(scaled, 'f', decimals), prefixes[power], unit).trimmed();
}

} // namespace

QString roundedBytes(std::int64_t bytes)
{
    return withPrefix(bytes, 1024, u",Ki,Mi,Gi,Ti,Pi,Ei"_s.split(u','), u"B"_s);
}

QString roundedCount(std::int64_t count, const QString& unit)
{
    return withPrefix(count, 1000, u",k,M,G,T,P,E"_s.split(u','), unit);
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
    const QString amount = measure == &Costs::macs         ? roundedCount(total.known, u"MACs"_s)
                           : measure == &Costs::parameters ? roundedCount(total.known)
                                                           : roundedBytes(total.known);
    return total.unknownNodes ? u"at least "_s + amount : amount;
}

} // namespace irscope

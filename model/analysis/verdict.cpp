#include "model/analysis/verdict.h"

#include "model/core/text.h"

#include <QStringList>

#include <algorithm>

namespace irscope {

qint64 countOf(std::span<const Diagnostic> diagnostics, Severity severity)
{
    return std::ranges::count(diagnostics, severity, &Diagnostic::severity);
}

qint64 problemCount(std::span<const Diagnostic> diagnostics)
{
    return std::ssize(diagnostics) - countOf(diagnostics, Severity::Note);
}

QString verdictOn(std::span<const Diagnostic> diagnostics, const QString& release)
{
    QStringList counts;
    for (const Severity severity : {Severity::Error, Severity::Warning}) {
        if (const qint64 count = countOf(diagnostics, severity))
            counts << counted(count, severityName(severity));
    }
    QString verdict = counts.isEmpty() ? u"no problems found"_s : counts.join(u" and "_s);
    if (!release.isEmpty()) {
        const bool loads = !countOf(diagnostics, Severity::Error);
        verdict += u"; release %1 %2 load this file"_s.arg(release, loads ? u"would"_s : u"would not"_s);
    }
    return verdict;
}

} // namespace irscope

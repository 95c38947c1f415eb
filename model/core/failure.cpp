#include "model/core/failure.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope {

QString Diagnostic::text() const
{
    return (place.isEmpty() ? message : place + u": "_s + message)
           + (remedy.isEmpty() ? QString() : u" (%1)"_s.arg(remedy));
}

QString severityName(Severity severity)
{
    switch (severity) {
    case Severity::Note:
        return u"note"_s;
    case Severity::Warning:
        return u"warning"_s;
    case Severity::Error:
        break;
    }
    return u"error"_s;
}

const Diagnostic* firstError(std::span<const Diagnostic> problems)
{
    const auto found = std::ranges::find(problems, Severity::Error, &Diagnostic::severity);
    return found == problems.end() ? nullptr : &*found;
}

std::vector<Diagnostic> errorsAmong(std::vector<Diagnostic> problems)
{
    std::erase_if(problems, [](const Diagnostic& problem) { return problem.severity != Severity::Error; });
    return problems;
}

Failure::Failure(const QString& place, const QString& cause, Index record)
    : m_diagnostic{Severity::Error, place, cause, record}
    , m_what(m_diagnostic.text().toUtf8())
{
}

Failure::Failure(const QString& cause)
    : Failure({}, cause)
{
}

} // namespace irscope

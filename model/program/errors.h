#pragma once

#include "model/core/failure.h"
#include "model/core/text.h"

namespace irscope::program {

/// The operands or attributes contradict the operator, so the source's own compiler would reject it too.
class TypeError : public Failure {
public:
    using Failure::Failure;
};

/// The operation may well be valid, but irscope cannot say what it computes.
class Unsupported : public Failure {
public:
    using Failure::Failure;
};

inline QString wordsOf(const QString& text)
{
    return text;
}

inline QString wordsOf(const char* text)
{
    return QString::fromUtf8(text);
}

template <typename Part>
QString wordsOf(const Part& part)
{
    if constexpr (std::is_arithmetic_v<Part>)
        return QString::number(part);
    else if constexpr (requires { part.text(); })
        return part.text();
    else if constexpr (requires { part.name(); })
        return part.name();
    else
        return textOf(part);
}

/// Throws TypeError unless the condition holds. The cause's %1, %2... are made only then.
template <typename... Parts>
void require(bool holds, const char* cause, const Parts&... parts)
{
    if (holds)
        return;
    if constexpr (sizeof...(parts) == 0)
        throw TypeError(wordsOf(cause));
    else
        throw TypeError(wordsOf(cause).arg(wordsOf(parts)...));
}

} // namespace irscope::program

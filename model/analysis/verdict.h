#pragma once

#include "model/core/failure.h"

#include <span>

namespace irscope {

qint64 countOf(std::span<const Diagnostic> diagnostics, Severity severity);
/// Errors and warnings; notes are no problems.
qint64 problemCount(std::span<const Diagnostic> diagnostics);
/// "2 errors and 1 warning; release 0.9 would not load this file". The release may be empty.
QString verdictOn(std::span<const Diagnostic> diagnostics, const QString& release);

} // namespace irscope

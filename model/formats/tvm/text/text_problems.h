#pragma once

#include "model/core/failure.h"
#include "model/formats/tvm/text/reading.h"

namespace irscope::relay_text {

/// How the release was chosen.
enum class Basis { Evidence, Metadata, User };

/// What to tell of a text, each with its line and column.
struct TextProblems {
    /// Why it cannot be run or converted: invalid text, and missing constants or attributes.
    std::vector<Diagnostic> errors;
    /// What only an upgrade needs, if that is missing.
    std::optional<Diagnostic> missingDetail;
    /// What was assumed or passed over.
    std::vector<Diagnostic> remarks;
};

TextProblems problemsOf(const Source& source, const Findings& findings, const Assumption& assumed, Basis basis,
                        bool hasMetadata);

} // namespace irscope::relay_text

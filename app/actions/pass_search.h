#pragma once

#include "app/actions/open.h"
#include "model/verify/verification.h"

namespace irscope {

/// Which pass of a log is the first to change what the program computes.
struct PassSearch {
    /// A dump that differs from its baseline, run beside that.
    struct Step {
        Index before = kNone;
        Index after = kNone;
        QString pass; ///< empty if the log does not say
        Verification::Verdict verdict = Verification::Verdict::CannotTell;
        QString text;
    };

    /// Differ if the last step does, and Agree only if every step does.
    Verification::Verdict verdict = Verification::Verdict::CannotTell;
    QString text; ///< one line, as a lower-case clause
    std::vector<Step> steps;
    std::vector<Diagnostic> notes;
};

/// Goes through the changes in order, since a later pass may hide or undo what an earlier one did. Throws only
/// Cancelled and std::bad_alloc.
PassSearch findFirstChangeOfResults(const ModuleOrigin& log, const ReadOptions& options, const OperatorsPtr& operators,
                                    VerifyOptions verifying, Progress& progress);

/// For two dumps of one program, which may lack the data of their constants.
Verification verifyDumps(const Comparison& comparison, const VerifyOptions& options, Progress& progress);

} // namespace irscope

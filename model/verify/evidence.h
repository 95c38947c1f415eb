#pragma once

#include "model/verify/trace.h"
#include "model/verify/verification.h"

namespace irscope {

/// One run of A beside its reference, whose results agree.
struct AgreeingRun {
    TracedModel a;
    const ValuePairs& pairs;
    /// A's run on other data. Null if that failed.
    const Trace* probe = nullptr;
    /// Null for recorded results.
    const Runnable* b = nullptr;
    /// Null unless the two are of one dialect, so that an unchanged node computes the same in both.
    const GraphDiff* diff = nullptr;
};

struct Evidence {
    Verification::Verdict verdict = Verification::Verdict::Agree;
    /// "output_0 is all NaN", for a result that shows too little. Empty if all show enough.
    QString weakness;
    bool usesInnerValues = false;
    /// The values of A behind such results that differ.
    std::vector<Index> differing;
};

/// What the agreement is worth. Behind a result that hides what went into it, the last values that do not are compared.
Evidence evidenceOf(const AgreeingRun& run, Progress& progress);

} // namespace irscope

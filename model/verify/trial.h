#pragma once

#include "model/verify/result_names.h"
#include "model/verify/trace.h"
#include "model/verify/verification.h"

// What verifying against a model and against recorded results share.
namespace irscope {

/// One run of A, and what it is compared with.
struct Trial {
    program::Arrays arguments;
    Trace trace;
    program::Arrays expected;
    ResultPairs results; ///< those of the trace with those that are expected
    ValuePairs pairs;
};

struct TrialSides {
    const Runnable& a;
    const Runnable* b = nullptr;     ///< null for recorded results
    const GraphDiff* diff = nullptr; ///< null unless they are of one dialect
};

/// Compares the results. If they agree, it runs A on other data to see what that is worth.
Verification judgeTrial(const Trial& trial, std::uint64_t seed, const TrialSides& sides, const VerifyOptions& options,
                        Progress& progress);

/// A Failure of the work becomes the verdict CannotTell.
Verification orCannotTell(const Comparison& comparison, std::uint64_t seed, const std::function<Verification()>& work);

/// Puts the model's name before the cause of a Failure.
template <typename Work>
auto onBehalfOf(const QString& name, const Work& work)
{
    try {
        return work();
    } catch (const Failure& failure) {
        throw Failure(name, failure.diagnostic().text());
    }
}

} // namespace irscope

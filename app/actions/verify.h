#pragma once

#include "model/document/conversion.h"
#include "model/verify/verification.h"

// What keeps a model from running becomes the verdict CannotTell.
namespace irscope {

/// For a comparison that is at hand. The nodes of the result are those of its snapshots.
Verification verifyComparison(const Comparison& comparison, const VerifyOptions& options, Progress& progress);
/// Compares the two first.
Verification verifySnapshots(const SnapshotPtr& a, const SnapshotPtr& b, const VerifyOptions& options,
                             Progress& progress);
/// Against the arrays of a run elsewhere.
Verification verifyAgainstArrays(const SnapshotPtr& snapshot, const std::vector<NamedArray>& recorded,
                                 const VerifyOptions& options, Progress& progress);

/// Writes the result to memory, reads those bytes back and runs them as B beside the source. An exported region runs
/// beside its function, and the worst verdict counts. The regions of a partition run with the host's operators around
/// them. Throws Failure if the bytes cannot be read back.
Verification verifyConversion(const SnapshotPtr& source, const ConversionResult& result, VerifyOptions options,
                              Progress& progress);

} // namespace irscope

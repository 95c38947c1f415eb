#pragma once

#include "model/verify/verification.h"

namespace irscope::containers {

/// As verifyModels(), for two dumps of one program. A constant that they print without its data gets the same seeded
/// numbers in both. The verdict is Differ only if each such constant has a partner that is used in the same way.
Verification verifyWithStandIns(const Comparison& comparison, const LiftFunction& lift, const VerifyOptions& options,
                                Progress& progress);

} // namespace irscope::containers

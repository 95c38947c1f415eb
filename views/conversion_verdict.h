#pragma once

#include "model/verify/verification.h"

namespace irscope {

/// All that was checked of a conversion's result.
struct ConversionVerdict {
    /// The release against whose schema it was checked: "TVM 0.19". Empty if its format has none.
    QString loader;
    /// Why that release would not load it. Empty if it would.
    QString loadError;
    /// Why it was not run beside its source. Empty if it was.
    QString whyNotRun;
    Verification verification;
    /// The source's weights that have no values, and were filled as the inputs were.
    qint64 seededWeights = 0;
};

} // namespace irscope

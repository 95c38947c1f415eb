#pragma once

#include "model/analysis/snapshot.h"
#include "model/document/conversion.h"

namespace irscope {

/// A conversion that has run, for the user to look at before anything is replaced or written.
struct Review {
    QString title; ///< "Upgrade"
    ConversionResult result;
    SnapshotPtr source;
    /// What would take the source's place. Null for an export.
    SnapshotPtr replacement;
};

using ReviewPtr = std::shared_ptr<const Review>;

} // namespace irscope

#pragma once

#include "app/actions/save.h"
#include "model/analysis/review.h"

namespace irscope {

/// Throws Failure if the conversion does not apply or refuses.
ConversionResult convert(const Conversion& conversion, const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress);

/// Adds the graph of the output that takes the source's place, if one does.
ReviewPtr reviewOf(const QString& title, const SnapshotPtr& source, ConversionResult result, Progress& progress);

} // namespace irscope

#pragma once

#include "app/actions/save.h"
#include "model/catalog/routes.h"
#include "views/review.h"

namespace irscope {

/// Adds the graph of the output that takes the source's place, if one does.
ReviewPtr reviewOf(const QString& title, const SnapshotPtr& source, ConversionResult result, Progress& progress);

} // namespace irscope

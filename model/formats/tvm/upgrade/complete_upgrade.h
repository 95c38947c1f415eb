#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/upgrade/origin.h"

#include <QHash>

namespace irscope::upgrade {

/// A file that `target` loads and that computes the same, or else Failure. The output is `source` itself if
/// that needs no change. The origin and the target must lie on the chain, in this order.
ConversionResult upgradeCompletely(const std::shared_ptr<const IrDocument>& source, const Origin& origin,
                                   Release target, Progress& progress);

/// Takes the file to the chain's end for a step that goes on to `target` and checks the result. Its changes are a
/// ChangeLog.
ConversionResult upgradeOnTheWayTo(Release target, const std::shared_ptr<const IrDocument>& source,
                                   const Origin& origin, Progress& progress);

/// A table in the terms of the newest release, for reading only. Its records keep their indices.
struct ReadableTable {
    RecordTable table;
    /// Why each of these records still has an older meaning.
    QHash<Index, QString> refusals;
};

/// Goes on past what an upgrade would refuse, such as a fork's operator. Throws Failure for a damaged table.
ReadableTable upgradeForReading(const RecordTable& source, const Origin& origin, Progress& progress);

} // namespace irscope::upgrade

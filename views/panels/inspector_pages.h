#pragma once

#include "model/analysis/snapshot.h"
#include "model/analysis/tosa_profiles.h"
#include "model/analysis/totals.h"
#include "views/panels/aligned_page.h"

namespace irscope {

/// The schemes of the pages' links, whose path is an index.
constexpr QLatin1StringView kNodeLink("node");
constexpr QLatin1StringView kFunctionLink("function");
constexpr QLatin1StringView kRecordLink("record");

/// What the pages say of a snapshot that takes time to find.
struct InspectorFacts {
    SnapshotPtr snapshot;
    Totals totals;
    std::optional<ProfileNeeds> needs;
};

/// Not for the GUI thread.
InspectorFacts inspectorFactsOf(const SnapshotPtr& snapshot, Progress& progress);

/// Pages of bounded length. `function` may be kNone, and `facts` null. `values` is the section on a run, as HTML.
AlignedPage modelPage(const Snapshot& snapshot, Index function, const InspectorFacts* facts, const QString& values);
AlignedPage nodePage(const Snapshot& snapshot, Index node, const InspectorFacts* facts, const QString& values);
AlignedPage recordPage(const Snapshot& snapshot, Index record);

} // namespace irscope

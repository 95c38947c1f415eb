#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// The schemes of the pages' links, whose path is an index.
constexpr QLatin1StringView kNodeLink("node");
constexpr QLatin1StringView kFunctionLink("function");
constexpr QLatin1StringView kRecordLink("record");

/// HTML of bounded length, in which a file's text is only ever text. `function` may be kNone.
/// `values` is the section on a run, which follows the heading.
QString modelPage(const Snapshot& snapshot, Index function, const QString& values = {});
QString nodePage(const Snapshot& snapshot, Index node, const QString& values = {});
QString recordPage(const Snapshot& snapshot, Index record);

} // namespace irscope

#pragma once

#include "app/cli/command.h"
#include "model/analysis/timed_graph.h"

namespace irscope {

Flag timingsFlag();
/// Null without the flag. Prints what the user must know about the match. Throws Failure.
TimedGraphPtr timingsFor(const SnapshotPtr& snapshot, const Invocation& invocation);

/// What `info` says of a file of timings.
void printTimings(const TimedGraph& timed);
QJsonObject timingsAsJson(const TimedGraph& timed);

} // namespace irscope

#pragma once

#include "model/analysis/timed_graph.h"
#include "views/canvas/heat.h"
#include "views/canvas/scene.h"

namespace irscope {

/// Colours nothing if no node has a time.
Heat timingHeat(const TimedGraph& timed);
/// For SceneOptions::times. A guess is marked.
QHash<Index, QString> timeLabels(const TimedGraph& timed);
/// For a picture: gives the scene the colours and their legend.
void colorByTime(Scene& scene, const TimedGraph& timed);

} // namespace irscope

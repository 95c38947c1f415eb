#pragma once

#include "model/verify/model_run.h"

#include <QSize>

class QUrl;

namespace irscope {

constexpr QSize kInspectorHistogramSize(280, 72);

/// Parts of the inspector's pages, as HTML of bounded length. Empty for a node that has no value.
QString nodeValuesSection(const RunResult& run, Index node);
/// The entry function's results, and what was fed to it.
QString runSection(const RunResult& run, const Graph& graph);

/// The histogram that an image of those sections stands for, or null.
const TensorStatistics::Histogram* histogramAt(const RunResult& run, const QUrl& image);

} // namespace irscope

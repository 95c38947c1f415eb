#pragma once

#include "views/batch/batch_file.h"
#include "views/report/report.h"

namespace irscope {

/// Each file's outcome, changes and warnings. Files go by their names in the batch, not by their paths.
Report batchReport(std::span<const BatchFile> files, const BatchSettings& settings);

} // namespace irscope

#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/json/record_table.h"

namespace irscope::upgrade {

/// What TVM's own upgrade makes of a file whose stamp is `version`, faults included. Throws Failure.
ConversionResult upgradeAsUpstream(const RecordTable& source, std::string_view version, Progress& progress);

} // namespace irscope::upgrade

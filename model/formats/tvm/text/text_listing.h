#pragma once

#include "model/document/document.h"
#include "model/formats/tvm/text/reading.h"

namespace irscope::relay_text {

/// The text with each line's record. A long list of parameters gets a line for each, and a long metadata section is
/// left out.
Listing listText(std::string_view text, const MetadataSection& metadata, std::vector<Mark> marks);

} // namespace irscope::relay_text

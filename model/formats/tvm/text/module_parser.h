#pragma once

#include "model/formats/tvm/text/reading.h"

namespace irscope::relay_text {

/// Whether the text starts as Relay does, and holds one module or function and no series of them. Quick.
bool looksLikeRelay(std::string_view text);

/// The metadata's records and then the text's, in the terms of the assumed release. The root is null if nothing came
/// before a syntax error.
RecordTable parseModule(std::string_view text, const MetadataSection& metadata, const Assumption& assumed,
                        Findings& findings, Progress& progress);

} // namespace irscope::relay_text

#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Takes TVM IR JSON to a later release. Its options are `to`, `rules` and `from`.
const Conversion& tvmUpgrade();

} // namespace irscope

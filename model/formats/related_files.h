#pragma once

#include "model/core/source.h"

namespace irscope {

/// Why no format reads the file: what it is, if resources/formats/related.json knows. Throws
/// Failure, with the place, for broken JSON.
QString describeUnreadable(const Source& source);

} // namespace irscope

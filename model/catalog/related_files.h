#pragma once

#include "model/core/failure.h"
#include "model/core/source.h"

namespace irscope {

/// The file is of no format that is read, as opposed to being a damaged one.
class UnknownFormat : public Failure {
public:
    using Failure::Failure;
};

/// Why no format reads the file: what it is, if resources/formats/related.json knows. Throws
/// Failure, with the place, for broken JSON.
QString describeUnreadable(const Source& source);

} // namespace irscope

#pragma once

#include "model/core/failure.h"
#include "model/core/source.h"

namespace irscope {

/// The file is of no format that is read, as opposed to being a damaged one.
class UnknownFormat : public Failure {
public:
    using Failure::Failure;
};

/// Says what the file is, if resources/formats/related.json knows. Throws UnknownFormat, or a plain Failure for broken
/// JSON and for what stands in the place of a model that did not arrive.
[[noreturn]] void refuseUnreadable(const Source& source);

/// Whether the name ends as some format's files do.
bool hasModelSuffix(const QString& path);

} // namespace irscope

#pragma once

#include "model/containers/collection.h"

namespace irscope::containers {

/// The members that a format recognises, the likeliest first. One that holds only a log or a database gives that.
/// Both throw Failure.
CollectionPtr listArchive(const SourcePtr& source, const Readers& readers, Progress& progress, const Limits& limits);
CollectionPtr listFolder(const QString& folder, const Readers& readers, Progress& progress, const Limits& limits = {});

/// Whether the folder is laid out as a Model Library Format archive or as one of tvmc's. Quick.
bool isUnpackedArchive(const QString& folder);

} // namespace irscope::containers

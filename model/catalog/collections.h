#pragma once

#include "model/containers/collection.h"

namespace irscope {

/// The modules of an archive, a log or a database. Null for any other source. Throws Failure, which is an
/// UnknownFormat if there is nothing wrong with it but that it holds no module.
containers::CollectionPtr readCollection(const containers::SourcePtr& source, Progress& progress,
                                         const containers::Limits& limits = {});
/// The same for a folder, as if it were an archive. Never null.
containers::CollectionPtr readFolder(const QString& folder, Progress& progress, const containers::Limits& limits = {});

/// For lists of what can be opened: the kind's name, and a line about it.
const std::vector<std::pair<QString, QString>>& containerNames();

} // namespace irscope

#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// File dialogs, drops, menus and --help all derive from these two lists.
const std::vector<Format>& formats();
const std::vector<const Conversion*>& conversions();

const Conversion* findConversion(const QString& id);

/// Reads by content. Throws Failure, which says what the file is if it is a known neighbour of the formats.
DocumentPtr readDocument(const std::shared_ptr<const Source>& source, Progress& progress);

} // namespace irscope

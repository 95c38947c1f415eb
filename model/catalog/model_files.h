#pragma once

#include "model/document/document.h"

namespace irscope {

/// The other files that a document is read from, or would be if they existed: its weights, constants or external data.
QStringList filesBelongingTo(const SourceDocument& document);

} // namespace irscope

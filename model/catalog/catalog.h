#pragma once

#include "model/catalog/routes.h"
#include "model/catalog/typed_graph.h"

namespace irscope {

struct Accelerator;

/// File dialogs, drops and --help all derive from this list.
const std::vector<Format>& formats();

/// Reads by content. Throws Failure, which says what the file is if it is a known neighbour of the formats.
DocumentPtr readDocument(const std::shared_ptr<const Source>& source, Progress& progress);

/// The document's check(), and whether an upgrade would mend what it finds.
std::vector<Diagnostic> checkDocument(const DocumentPtr& document, const QString& release, Progress& progress);

/// The built-in data, the formats' columns, and then the user's operator files. Throws Failure, whose place names
/// the file.
std::shared_ptr<const OperatorRegistry> makeOperatorRegistry(const QStringList& operatorFiles = {});

const Accelerator& marvellAccelerator();

} // namespace irscope

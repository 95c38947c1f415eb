#pragma once

#include "model/containers/collection.h"

/// The list of a file's modules.
namespace irscope::modules {

/// "52 dumps, 5 changed".
QString summaryOf(const containers::Collection& collection);
/// By how deep its pass lies.
QString indentedName(const containers::Module& module);
/// Whether the dump follows a pass, and nothing shows the program before that.
bool hidesItsPass(const containers::Module& module);
/// "1.74 ms", or empty.
QString bestTimeOf(const containers::Module& module);
/// The same number of cells for each module of a collection, some of them empty.
QStringList factsOf(const containers::Module& module, containers::Kind kind);

} // namespace irscope::modules

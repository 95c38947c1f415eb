#pragma once

#include "app/actions/open.h"

namespace irscope {

/// The modules of the archive, folder, log or database at the path. Null for a file that is one model. Throws Failure.
containers::CollectionPtr listModulesAt(const QString& path, Progress& progress);

/// The module that the request picks, with its weights if `attachesWeights`. Throws Failure.
ReadFile readModule(const QString& path, const containers::CollectionPtr& collection, const ModuleRequest& request,
                    bool attachesWeights, Progress& progress);

/// "module 3 (After FuseOps)".
QString moduleTitle(const containers::Collection& collection, Index module);

} // namespace irscope

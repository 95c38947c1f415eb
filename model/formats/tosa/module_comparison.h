#pragma once

#include "model/document/conversion.h"
#include "model/formats/tosa/module.h"

namespace irscope::tosa {

/// What importing `after` into `before` replaces. Parts are matched by the names that the files give
/// their tensors. Source records are those of `before`.
std::shared_ptr<const ChangeList> compareModules(const Module& before, const Module& after, Progress& progress);

} // namespace irscope::tosa

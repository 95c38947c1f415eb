#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Takes TVM IR JSON to a later release. Its options are `to`, `rules` and `from`.
const Conversion& tvmUpgrade();

/// Throws Failure for the damage that an upgrade would hide, by filling in a default or appending a record. It checks
/// its result for all the rest, since what does not load before it may well load after it.
void requireUpgradable(const SourceDocument& document, const ConversionSettings& settings, Progress& progress);

} // namespace irscope

#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Takes TVM IR JSON to a later release. Its options are `to`, `rules` and `from`.
const Conversion& tvmUpgrade();

/// Whether `to` is 0.26, under that name or as `latest`.
bool upgradesToLatest(const ConversionSettings& settings);

/// The file is beyond the release that an upgrade goes to when none is named, so a batch passes over it.
class BeyondUsualTarget : public Failure {
public:
    using Failure::Failure;
};

/// Throws Failure for the damage that an upgrade would hide, by filling in a default or appending a record. It checks
/// its result for all the rest, since what does not load before it may well load after it.
void requireUpgradable(const SourceDocument& document, const ConversionSettings& settings, Progress& progress);

} // namespace irscope

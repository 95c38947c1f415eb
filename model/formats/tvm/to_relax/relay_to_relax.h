#pragma once

#include "model/document/conversion.h"

// The part of tvmUpgrade() that goes through the typed program, which lies above that in the order of the folders.
namespace irscope::to_relax {

/// Whether the upgrade with these settings turns the document into Relax.
bool becomesRelax(const SourceDocument& document, const ConversionSettings& settings);

/// The document itself, or one with the same indices that means what the release in `from` meant. Throws Failure.
DocumentPtr asWrittenBy(const DocumentPtr& document, const ConversionSettings& settings, Progress& progress);

/// For Relay. Throws Failure, which names every operator that TVM 0.26 cannot build.
ConversionResult writeRelax(const LiftedSource& source, Progress& progress);

} // namespace irscope::to_relax

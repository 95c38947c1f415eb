#pragma once

#include "model/document/conversion.h"
#include "model/formats/tosa/module.h"

namespace irscope::tosa {

/// The one output's document writes the MLIR. Throws Failure to refuse.
ConversionResult importModule(const std::shared_ptr<const TosaDocument>& file, Mlir mlir,
                              const OperatorRegistry& operators, Progress& progress);
/// For the document of such an output.
program::Program liftImport(const SourceDocument& document, const OperatorRegistry& operators,
                            const program::ShapeOverrides& overrides, Progress& progress);
/// For such a document too: by the name that a value has in the text, the record that gives it in the file or the
/// module.
QHash<QString, Index> recordsOfValues(const SourceDocument& document, bool ofFile);

} // namespace irscope::tosa

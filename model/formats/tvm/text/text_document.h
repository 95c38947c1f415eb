#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// What TVM prints for a Relay module, function or expression. Its documents are IrDocuments.
Format relayTextFormat();

namespace relay_text {

/// The text read with the defaults of that release, such as "0.8". Any other document is given back. Throws Failure.
DocumentPtr withDefaultsOf(const DocumentPtr& document, const QString& release, Progress& progress);

bool isText(const SourceDocument& document);
/// What was assumed in reading it. Empty for any other document.
std::vector<Diagnostic> remarksOn(const SourceDocument& document);

/// Gives the type errors that the printer may have caused their lines, and the first a remedy. Only for Relay text.
void explainTypeErrors(const SourceDocument& document, std::vector<Diagnostic>& problems);

/// Whether it is Relay text, or the JSON that an upgrade has made of one.
bool comesFromText(const SourceDocument& document);
/// Hands such a document to `upgrade` as TVM's JSON, and has the result saved as that. Throws Failure for a text that
/// lacks something that the JSON would need.
ConversionResult upgradeAsJson(const DocumentPtr& document, const ConversionSettings& settings,
                               const std::function<ConversionResult(const DocumentPtr&)>& upgrade, Progress& progress);

} // namespace relay_text
} // namespace irscope

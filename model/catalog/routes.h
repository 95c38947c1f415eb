#pragma once

#include "model/document/conversion.h"
#include "model/program/shape_overrides.h"

namespace irscope {

struct Snapshot;

/// What a route demands of its input. All but an upgrade also demand that it is not ill typed.
enum class InputCheck {
    Undamaged,   ///< no error among its structuralProblems()
    Upgradable,  ///< no damage that an upgrade would hide; it need not load
    RegionsLoad, ///< no error in a Marvell region; those elsewhere become warnings
};

struct Route {
    Dialect source;
    Dialect result;
    const Conversion* conversion;
    InputCheck inputCheck = InputCheck::Undamaged;
    /// It always works from the typed program, with the user's shapes, rather than rewriting the file's own records.
    bool readsTypes = false;
    /// A batch takes it for a file without being told to.
    bool isUsual = true;
};

/// --to, --help, the window's menu and toolbar and the batches all derive from this table.
const std::vector<Route>& routes();
/// Those of the routes, each once.
const std::vector<const Conversion*>& conversions();
/// Null if there is none of that id.
const Conversion* findConversion(const QString& id);

/// "Relay or TOSA".
QString sourcesText(const Conversion& conversion);
/// Whether the document is what the conversion makes of other dialects.
bool isInTargetDialect(const Conversion& conversion, const SourceDocument& document);
/// Empty if a route leads from the document through the conversion. Quick.
QString unsupportedReason(const Conversion& conversion, const SourceDocument& document);

/// Whether its result follows the weights and shapes that the user gives, on any of its routes.
bool followsShapes(const Conversion& conversion);
/// What a batch does with the document unless it is told otherwise. May be null.
const Conversion* usualConversion(const SourceDocument& document);
/// Whether a route takes the document, and the result is written from its typed program. Such a result follows the
/// user's weights and shapes too, and is verified by default. Quick.
bool writesProgram(const Conversion& conversion, const SourceDocument& document, const ConversionSettings& settings);
/// What such a conversion lifts: the document itself, unless an upgrade is told that its stamp misleads.
DocumentPtr documentToLift(const Conversion& conversion, const DocumentPtr& document,
                           const ConversionSettings& settings, Progress& progress);

/// Checks the input, and converts it. Touches no file. Throws Failure to refuse.
ConversionResult convert(const Conversion& conversion, const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress,
                         const program::ShapeOverrides& overrides = {});
/// The same for a document that is open, whose drawing and program it uses. Its shapes count where they can.
ConversionResult convert(const Conversion& conversion, const Snapshot& source, const ConversionSettings& settings,
                         Progress& progress);
/// The same for SourceDocument::importFrom().
ConversionResult importInto(const SourceDocument& host, const DocumentPtr& other, const OperatorRegistry& operators,
                            Progress& progress);

} // namespace irscope

#pragma once

#include "model/document/conversion.h"

// How the window offers the conversions of the table of routes.
namespace irscope {

/// All of them. Those that give one model come before those that export files.
std::vector<const Conversion*> conversionsToOffer();
/// Where the conversion leads with the settings that the window suggests: "ONNX", "TVM 0.26".
QString targetName(const Conversion& conversion);
/// What it writes: "an .onnx file".
QString productText(const Conversion& conversion);

} // namespace irscope

#pragma once

#include "model/core/text.h"
#include "model/document/document.h"

namespace irscope {

/// "TVM Relay 0.6.0", "MLIR 22 module, from TOSA 0.80.1".
inline QString formatAndVersion(const SourceDocument& document)
{
    // MLIR has none of its own: its version is that of the TOSA file which it was made from.
    const bool isMlir = document.dialect() == Dialect::Mlir;
    const std::optional<QString> version = document.version();
    if (!version)
        return document.formatName() + (isMlir ? QString() : u", no version"_s);
    return document.formatName() + (isMlir ? u", from TOSA "_s : u" "_s) + elided(printable(*version), 40);
}

} // namespace irscope

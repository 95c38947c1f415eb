#pragma once

#include "model/document/document.h"

namespace irscope {

/// A TBE kernel as one row of a table. The texts are printable.
struct KernelSummary {
    QString name;
    QString operators;   ///< "Conv2D, BiasAdd, Relu"
    QString inputShapes; ///< the original ones: "[1,3,224,224], [64,3,7,7]"
    QString outputShapes;
    QString dtypes;           ///< each once
    QString formats;          ///< each once
    QString verdict;          ///< "matches rule B", "edited" or "wrong name"
    bool hashMatches = false; ///< and the rest of the name does too
};

/// Empty for a document of another format.
std::optional<KernelSummary> summarizeKernel(const SourceDocument& document);

} // namespace irscope

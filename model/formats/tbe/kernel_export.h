#pragma once

#include "model/document/conversion.h"
#include "model/formats/tbe/node_plan.h"

namespace irscope::tbe {

struct ExportChoices {
    std::vector<QStringList> scopes; ///< node ids; empty for the whole model
    bool usesAscendPreset = false;
    KernelRequest common;
};

/// One run of a single-operator kernel.
struct Launch {
    struct Port {
        /// Equal where one launch reads what another writes. kNone for what comes from or goes to no kernel.
        Index buffer = kNone;
        /// The tensor is this value of the program, in `graphShape`, transposed by `axes`.
        Index value = kNone;
        Shape graphShape;
        Shape axes;
    };

    DocumentPtr kernel;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
};

/// The program may have opaque operations. Throws Failure if no node has a kernel, or a scope is refused.
/// `launches`, if given, gets the whole model's kernels in an order in which they can run.
ConversionResult exportKernels(const LiftedSource& source, const ExportChoices& choices,
                               const OperatorRegistry& operators, Progress& progress,
                               std::vector<Launch>* launches = nullptr);

} // namespace irscope::tbe

#pragma once

#include "model/formats/tvm/json/ir_view.h"

namespace irscope {

struct KernelParameter {
    Index variable = kNone;
    Index buffer = kNone; ///< kNone for a scalar or a bare pointer
};

std::vector<KernelParameter> kernelParameters(const IrView& view, Index function);

/// A TIR function, statement or expression, much as TVMScript has it. It is for reading: no parser takes it.
QString tirListing(const IrView& view, Index record, const QString& name);

} // namespace irscope

#pragma once

#include "model/formats/onnx/export/nodes.h"
#include "model/passes/constants.h"

namespace irscope::onnx_export {

/// No element of a tensor lies outside. Only those of integers say more than the dtype does.
struct Bounds {
    double low = 0;
    double high = 0;

    static Bounds of(DType dtype);
    bool isWithin(double lowest, double highest) const { return low >= lowest && high <= highest; }
    bool fits(DType dtype) const;
};

/// What spares integer arithmetic the detours that only extreme values need.
class BoundsAnalysis {
public:
    BoundsAnalysis(const Program& program, const passes::ConstantFolder& folder)
        : m_program(program)
        , m_folder(folder)
    {
    }

    /// Each operation comes after its operands.
    void add(const Operation& operation);
    Bounds of(Index value) const;

private:
    Bounds unwrapped(const Operation& operation) const;

    const Program& m_program;
    const passes::ConstantFolder& m_folder;
    QHash<Index, Bounds> m_bounds;
};

} // namespace irscope::onnx_export

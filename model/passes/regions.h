#pragma once

#include "model/passes/fused_layers.h"

// Splitting the entry function between the host and an accelerator that runs whole regions of layers.
namespace irscope::passes {

/// By value: the position of the layer that gives it, or kNone.
std::vector<Index> layersByResult(const program::Program& program, std::span<const FusedLayer> layers);

struct HostWork {
    std::vector<bool> isOnHost;        ///< by operation, also of the regions inside the entry function
    std::vector<bool> isOperandOnHost; ///< by value
    std::vector<bool> isUsed;          ///< by layer
};

/// What is left to do once the layers have taken the place of their operations. Their constants are not.
HostWork hostWork(const program::Program& program, std::span<const FusedLayer> layers);

/// By layer, all of which must be used: the number of its region. Layers that feed each other share one, unless a way
/// between them leads over the host. A region needs only those with lower numbers.
std::vector<Index> formRegions(const program::Program& program, std::span<const FusedLayer> layers, Progress& progress);

/// A region's own program, and the values that its arguments and results stand for.
struct RegionCall {
    program::Program callee;
    std::vector<TransposedValue> inputs;
    std::vector<TransposedValue> outputs;
};

/// Puts the regions in the place of what computed their outputs. Their operations have no record. Throws Failure if
/// the types disagree, or if the regions cannot run in that order.
program::Program withRegions(program::Program host, std::span<const RegionCall> calls, Progress& progress);

} // namespace irscope::passes

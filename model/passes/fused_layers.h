#pragma once

#include "model/passes/constant_values.h"
#include "model/program/ops/window.h"

namespace irscope::passes {

/// What an accelerator with NHWC feature maps does in one step: an operation, and the neighbours that are fused into
/// it. It computes exactly what they do.
struct FusedLayer {
    enum Kind {
        Convolution, ///< data, and an OHWI kernel
        Dense,       ///< data, and an OI kernel
        MaxPool,
        AveragePool,
        GlobalMaxPool,
        GlobalAveragePool,
        Sum,
        Concat,
        Reshape,
        Other, ///< one that LayerTarget::ownLayer() names
    };
    enum Part { Pad, Flatten, Bias, BatchNorm, Activation };

    struct Input {
        TransposedValue read;
        program::Ints conversion; ///< a transposition that the accelerator applies first; empty for none
        bool isConstant = false;
        bool isChannelsLast = false; ///< after the conversion
        bool needsHost = false;      ///< to transpose it, even if a layer makes the value
    };

    Kind kind = Other;
    Index core = kNone;            ///< an operation
    std::vector<Index> operations; ///< the core and its parts
    std::vector<Input> inputs;
    TransposedValue result;
    bool isChannelsLast = false; ///< of the result

    program::Window window;     ///< with a pad that is fused
    std::int64_t axis = -1;     ///< of a concatenation, in the result as it is held
    bool countsPadding = false; ///< in an average
    bool flattens = false;      ///< a dense layer takes NHWC, and flattens it as NCHW
    Index bias = kNone;         ///< a constant with one element, or one for each channel
    Index batchNorm = kNone;    ///< an operation, along the channels
    bool hasRelu = false;
};

/// Of the tensor as the layer gets it, or gives it.
program::Type typeOf(const program::Program& program, const TransposedValue& tensor);
program::Type typeOf(const program::Program& program, const FusedLayer::Input& input);

/// What differs between accelerators.
class LayerTarget {
public:
    struct OwnLayer {
        std::vector<Index> operands; ///< empty if there is no such layer
        bool isElementWise = false;
    };

    virtual ~LayerTarget() = default;
    /// Whether a layer may start or end at the value. The host cannot take over in the middle of a source's operator.
    virtual bool isBorder(Index value) const = 0;
    /// Why the accelerator does not take the layer, or empty.
    virtual QString refusal(const FusedLayer& layer) const = 0;
    virtual bool fuses(const FusedLayer& layer, FusedLayer::Part part, Index operation) const = 0;
    /// Whether it has a layer for that transposition.
    virtual bool converts(const program::Ints& permutation) const = 0;
    /// A layer that gives the value, and is of no kind that is known here.
    virtual OwnLayer ownLayer(Index value) const = 0;
};

struct LayerMatches {
    /// In the order of their results. A reshape may also be part of a later layer, which leaves its own unused.
    std::vector<FusedLayer> layers;
    QHash<Index, QString> refusals; ///< by operation
};

/// Among the entry function's own operations, of which none is dead. Transpositions between layers become part of
/// their layouts.
LayerMatches matchLayers(const program::Program& program, ConstantValues& constants, const LayerTarget& target,
                         Progress& progress);

} // namespace irscope::passes

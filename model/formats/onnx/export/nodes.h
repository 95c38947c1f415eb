#pragma once

#include "model/program/expressions.h"
#include "model/program/ops/control.h"

#include <string_view>

// ONNX's operators as operations of a program, so that they can stand beside core operators while it is lowered.
namespace irscope::onnx_export {

using namespace program;

constexpr int kOpset = 17;

struct NodeAttribute {
    const char* name = nullptr;
    std::variant<std::int64_t, float, Ints, const char*> value;
};

using NodeAttributes = std::vector<NodeAttribute>;

/// The regions of an If are its two branches, and that of a Loop is its body.
struct OnnxNode : Structural {
    const char* type = nullptr;
    NodeAttributes attributes;
    unsigned omittedInputs = 0; ///< a bit for each optional input that is left out before a later one

    static constexpr auto kName = "onnx";
};

/// The dtype that holds this one's elements in ONNX: itself, or a wider integer. Unknown if there is none.
DType carrierOf(DType dtype);
/// Whether both ONNX and ONNX Runtime have the operator for the dtype.
bool hasKernel(std::string_view type, DType dtype);
/// The dtype itself, or a wider one that has the kernel. A uint64 becomes the int64 of the same bits.
/// Throws Unsupported.
DType kernelDType(std::string_view type, DType dtype);

/// An input without a value is omitted.
Exprs addNodes(const char* type, const Exprs& inputs, const Types& results, NodeAttributes attributes = {},
               std::vector<Index> regions = {});
Expr addNode(const char* type, const Exprs& inputs, const Type& result, NodeAttributes attributes = {});
/// The same between casts, if the dtype of its data has no kernel. `dataInputs` has a bit for each input of that dtype.
Expr addKernel(const char* type, Exprs inputs, const Type& result, NodeAttributes attributes = {},
               unsigned dataInputs = ~0U);

inline bool isPresent(Expr tensor)
{
    return tensor.value() != kNone;
}

inline NodeAttribute intAttribute(const char* name, std::int64_t value)
{
    return {name, value};
}

inline NodeAttribute floatAttribute(const char* name, double value)
{
    return {name, static_cast<float>(value)};
}

} // namespace irscope::onnx_export

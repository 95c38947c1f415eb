#pragma once

#include "model/formats/onnx/export/lowering.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/normalization.h"

#include <typeindex>
#include <unordered_map>

// How each core operator is written in ONNX. A rule gives the operation's results, or throws Unsupported.
namespace irscope::onnx_export {

class Rules {
public:
    using Rule = std::function<Exprs(const Site&)>;

    template <typename Result, typename Core>
    void add(Result (*rule)(const Site&, const Core&))
    {
        m_rules[typeid(CoreOperator<Core>)] = [rule](const Site& site) {
            return Exprs{rule(site, *site.operation().op->as<Core>())};
        };
    }
    /// Null if there is none.
    const Rule* find(const Operator& op) const
    {
        const auto found = m_rules.find(typeid(op));
        return found == m_rules.end() ? nullptr : &found->second;
    }

private:
    std::unordered_map<std::type_index, Rule> m_rules;
};

void addElementwiseRules(Rules& rules);
void addIntegerRules(Rules& rules);
void addMovementRules(Rules& rules);
void addReductionRules(Rules& rules);
void addLinearRules(Rules& rules);
void addPoolingRules(Rules& rules);
void addImageRules(Rules& rules);
void addControlRules(Rules& rules);

/// The quotients, powers, bitwise operators and shifts of integers.
Expr lowerIntegerBinary(const Site& site, Binary::Kind kind);
/// One ONNX operator for the operation and those that make its operand, such as a Conv with its bias. It has no value
/// if there is none.
Expr fusedBinary(const Site& site, Binary::Kind kind);

/// These serve fusedBinary() too. The bias, the scale and the shift may have no value.
Expr convWithBias(const Site& site, const Conv& conv, Expr bias);
Expr convTransposeWithBias(const Site& site, const ConvTranspose& conv, Expr bias);
Expr gemmWithBias(const Site& site, const MatMul& product, Expr bias);
/// It has no value if no ONNX operator takes those axes with that scale and shift.
Expr normalizationNode(const Site& site, const Normalize& normalize, Expr scale, Expr shift);

/// The operand as a vector, if it is one along that axis when it is broadcast to the tensor. Else it has no value.
Expr vectorAlong(Expr operand, Expr tensor, std::int64_t axis);
/// ONNX's strides, pads and, unless they are all 1, dilations.
NodeAttributes attributesOf(const Window& window);
/// float32 for a narrower float, in which a formula of several steps is rounded only once. Else the dtype itself.
DType atLeastFloat32(DType dtype);

} // namespace irscope::onnx_export

#pragma once

#include "model/formats/tosa/type_rules.h"
#include "model/program/lifting.h"

namespace irscope::tosa {

/// The column of the operator registry that holds the liftings.
inline const QString kLiftingColumn = u"tosa_lifting"_s;

/// A TOSA operation as its lifting sees it. What is an attribute in one version and an operand in another is asked for
/// by its name in 0.x, so one lifting serves every version, and both forms of MLIR.
class TosaCall final : public program::Call {
public:
    TosaCall(program::Builder& builder, const TosaProgram& source, const Operation& operation,
             std::span<const Index> operandTerms);

    AttributeValue attribute(std::string_view name) const override;
    const TosaOperator& op() const { return operatorOf(m_operation); }
    /// As the file declares it.
    DType resultDType() const;
    bool ignoresNan() const;

    /// The operand that it is, or a vector of int64.
    program::Expr tensor(std::string_view field) const;
    /// Numbers if it is constant, and otherwise symbols that a run gives values.
    Shape extents(std::string_view field) const;
    /// Whether it is constant, and holds only zeros.
    bool isZero(std::string_view field) const;

private:
    const TosaProgram& m_source;
    const Operation& m_operation;
};

} // namespace irscope::tosa

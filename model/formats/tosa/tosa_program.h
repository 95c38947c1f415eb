#pragma once

#include "model/formats/tosa/signature.h"
#include "model/program/program.h"

namespace irscope::tosa {

using program::Operation;
using program::Region;
using program::SsaValue;

constexpr int kDeepestNesting = 200;

/// An operator of the TOSA dialect with its attributes. Its results have the types that the file declares, and its
/// meaning is its lifting.
class TosaOperator final : public program::Operator {
public:
    const Definition* definition = nullptr; ///< null for an unknown operator
    const Signature* signature = nullptr;   ///< null if the release lacks the operator
    QString spelling;                       ///< "CONV2D"
    std::vector<Attribute> attributes;
    std::shared_ptr<const Tensor> value; ///< a constant's, packed as in TOSA 1.0
    /// Why an operation of an MLIR text cannot be lifted: an error if it is ill formed, and else a note.
    std::optional<Diagnostic> obstacle;

    QString name() const override { return spelling; }
    program::Types resultTypes(const program::OperandTypes& in) const override;
    program::Arrays evaluate(program::Evaluation& run) const override;

    bool is(std::string_view op) const { return definition && definition->name == op; }
    bool isConstant() const { return is("CONST") || is("CONST_SHAPE"); }

    const AttributeValue* find(std::string_view field) const;
    /// These give false, zero or nothing if there is no such attribute.
    bool flag(std::string_view field) const;
    std::int64_t integer(std::string_view field) const;
    /// Of a float or an integer.
    double real(std::string_view field) const;
    QString word(std::string_view field) const;
    /// A list's items, or the one integer.
    Ints integers(std::string_view field) const;

    /// Makes it another operator, with its signature of TOSA 1.0.
    void become(std::string_view op);
    void set(std::string_view field, AttributeValue content);
    /// Gives what the attribute held.
    std::optional<AttributeValue> remove(std::string_view field);
};

inline const TosaOperator& operatorOf(const Operation& operation)
{
    return static_cast<const TosaOperator&>(*operation.op);
}

/// The operand that an attribute of 0.x has become, or kNone while it is still an attribute.
Index operandFor(const Operation& operation, std::string_view field);
/// The operand or result whose element type a moved field has.
Index ownerOf(const Operation& operation, const MovedField& moved);

struct Variable {
    std::string name;    ///< as in its source
    Index value = kNone; ///< as declared
    std::shared_ptr<const Tensor> initial;
};

/// A program of TosaOperators: a file's graph with its names resolved, or the MLIR module made of one. In a file, an
/// undefined name is kNone, several operations may hold one region, and the functions after the first are unused
/// blocks.
struct TosaProgram : program::Program {
    Version version;
    std::vector<Variable> variables;
    QHash<Index, Index> variablesByValue; ///< for a variable as declared, and after each write

    /// kNone if the value is no variable.
    Index variableOf(Index value) const { return variablesByValue.value(value, kNone); }
    bool isVariable(Index value) const { return variablesByValue.contains(value); }
    bool isNested(Index region) const;
    /// The entry and the regions inside it, which stand before all that nothing uses.
    Index usedRegionCount() const;
    Index addValue(SsaValue value);
    Index addOperation(Operation operation);

    /// "CONV2D \"layer_3\"", for messages.
    QString describe(const Operation& operation) const;
    /// A constant's elements, or a variable's initial ones. Otherwise null.
    std::shared_ptr<const Tensor> dataOf(Index value) const;
    /// The integers of a value that a constant gives. Of floats, their bits.
    std::optional<Ints> constantOf(Index value) const;
    /// Of an attribute, or of the operand that it has become if that is constant.
    std::optional<Ints> integersOf(const Operation& operation, std::string_view field) const;
};

} // namespace irscope::tosa

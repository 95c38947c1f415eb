#pragma once

#include "model/formats/tvm/lift/record_call.h"
#include "model/program/expressions.h"

// The meaning of Relax's operators, as the release that wrote a file legalizes them.
namespace irscope::relax {

using namespace program;
using tvm::RecordCall;

/// A Relay operator, for a Relax operator that means the same.
class RelayOperator {
public:
    /// These stand before the call's own.
    using Attributes = std::vector<std::pair<std::string_view, AttributeValue::Variant>>;

    explicit RelayOperator(Lifting lifting)
        : m_lifting(std::move(lifting))
    {
    }

    Lifted operator()(const Call& call, const Attributes& attributes = {}) const;
    Lifted on(const Exprs& operands, const Call& call, const Attributes& attributes = {}) const;
    Lifted onTerms(std::span<const Index> operands, const Call& call, const Attributes& attributes = {}) const;

private:
    Lifting m_lifting;
};

/// Takes names without their "relax.", separated by spaces.
class Column {
public:
    explicit Column(LiftingColumn column)
        : m_column(std::move(column))
    {
    }

    void add(const char* names, const std::function<Lifted(const RecordCall&)>& lift);
    RelayOperator relay(const char* name) const { return RelayOperator(m_column.find(QString::fromLatin1(name))); }
    /// Operators whose operands and attributes are those of Relay's of the same name.
    void addAsInRelay(const char* names);
    void addAlias(const char* name, const char* relayName);

private:
    LiftingColumn m_column;
};

void addArithmeticLiftings(Column& column);
void addReductionLiftings(Column& column);
void addShapeLiftings(Column& column);
void addIndexingLiftings(Column& column);
void addLayerLiftings(Column& column);

/// What an operator computes in later releases, though its records look as they did.
enum class Change { PadModeHolds, CeilModeDropsWindowInPadding, TiesGoToEven, ResizeRoundsWholeFactors };
/// Throws Unsupported if the file's stamp does not tell.
bool hasChange(const RecordCall& call, Change change);

/// An operand that is a shape, or a tuple of integers.
Shape sizesAt(const Call& call, std::size_t position);
/// An operand that is an integer, perhaps a symbolic one.
Dim sizeAt(const Call& call, std::size_t position);
/// An operand that is a number in the file.
std::optional<double> numberAt(const RecordCall& call, std::size_t position);
/// A tensor as it is, or a scalar as a tensor of the dtype that the file gives it.
Expr tensorAt(const RecordCall& call, std::size_t position);
/// Moves each element to where a TIR index map says.
Expr mapIndices(Expr x, const IrView& view, Index indexMap, double padding);

} // namespace irscope::relax

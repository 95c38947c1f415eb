#pragma once

#include "model/program/program.h"

namespace irscope::program {

class Builder;

/// A tensor of a program that is being built. expressions.h has what can be done with it.
class Expr {
public:
    Expr() = default;
    Expr(Builder& builder, Index value)
        : m_builder(&builder)
        , m_value(value)
    {
    }

    Builder& builder() const { return *m_builder; }
    Index value() const { return m_value; }
    const Type& type() const;
    DType dtype() const { return type().dtype; }
    const Shape& shape() const { return type().shape; }
    std::int64_t rank() const { return type().rank(); }
    /// These count a negative axis from the end, and throw TypeError for one outside the rank.
    std::int64_t axis(std::int64_t axis) const { return checkedAxis(axis, rank()); }
    const Dim& extent(std::int64_t axis) const { return shape()[this->axis(axis)]; }

private:
    Builder* m_builder = nullptr;
    Index m_value = kNone;
};

using Exprs = std::vector<Expr>;

std::vector<Index> valuesOf(const Exprs& tensors);

/// Makes a Program, and gives each operation its types as it is added. An unknown extent becomes a new anonymous
/// symbol, so that later operations can refer to it.
class Builder {
public:
    static constexpr std::int64_t kHighestRank = 64;

    Builder() = default;
    Q_DISABLE_COPY_MOVE(Builder)
    ~Builder() = default;

    /// For reading, and for its problems, origins and names.
    Program& program() { return m_program; }
    /// Both become the region that operations go to. A region must be given to one operation, after its results.
    Index addFunction(const QString& name, Index record);
    Index addRegion(Index record);
    Index region() const { return m_region; }
    void setRegion(Index region) { m_region = region; }
    Expr addArgument(Type type, const QString& name = {}, Index record = kNone);
    void setResults(Index region, std::vector<Index> values) { m_program.regions[region].results = std::move(values); }

    /// The operations that follow are one node of the source, which uses these values. If a later node outside its
    /// branch uses it, it moves out of the branch with all that it uses.
    void beginNode(Index record, std::span<const Index> uses);
    /// Forgets the operations since beginNode().
    void abandonNode();
    /// Notes what the node became.
    void endNode(Index term);

    /// These throw TypeError.
    template <typename Core>
    Exprs addMany(Core core, const Exprs& operands)
    {
        return addOperation(std::make_shared<const CoreOperator<Core>>(std::move(core)), operands);
    }
    template <typename Core>
    Expr add(Core core, const Exprs& operands = {})
    {
        return addMany(std::move(core), operands).front();
    }
    Exprs addOperation(std::shared_ptr<const Operator> op, const Exprs& operands);
    /// Where the branches' extents differ, the result's is anonymous.
    Exprs addIf(Expr condition, Index thenRegion, Index elseRegion);
    /// Both regions take the loop's values as arguments. One gives a boolean, and the other the next values.
    Exprs addWhile(const Exprs& initial, Index conditionRegion, Index bodyRegion);
    /// An operation whose meaning is not known. The reason is empty if it is only an operand's type that is missing.
    Exprs addOpaque(const QString& name, const QString& reason, std::span<const Index> operands, Types resultTypes,
                    std::vector<Index> regions = {});
    /// One more result of the opaque operation that was added last.
    Expr addResult(Type type);
    /// A value that nothing computes or uses. It stands for a type in Term::Other.
    Expr addPrototype(Type type) { return {*this, addValue(std::move(type), kNone)}; }
    /// For an argument that was added without one.
    void setType(Expr argument, Type type);

    Dim newSymbol(bool mayBeNegative = false) { return Dim::anonymous(m_symbolCount++, mayBeNegative); }
    /// The elements of a small tensor that depends on no input, and otherwise null.
    Array constantOf(Expr tensor);

    Index termOf(Expr tensor) { return addTerm({Term::Tensor{tensor.value()}}); }
    /// Throws Unsupported for a tree that is too deep or too large.
    Index tupleOf(std::vector<Index> fields);
    Index tupleOf(const Exprs& tensors);
    Index addTerm(Term term);

    Program finish() &&;

private:
    struct Node {
        Index record = kNone;
        Index region = kNone;
        Index firstOperation = 0;
        Index firstValue = 0;
        Index firstUse = 0;
    };

    Type withSymbols(Type type);
    Index addValue(Type type, Index producer);
    Exprs append(std::shared_ptr<const Operator> op, std::vector<Index> operands, Types types,
                 std::vector<Index> regions = {});
    void placeNodes();

    Program m_program;
    Index m_region = kNone;
    std::vector<Node> m_nodes;
    std::vector<Index> m_uses;
    std::vector<Index> m_nodeOfOperation;
    QHash<Index, Array> m_constants; ///< by value; null for one that is not constant
    std::int64_t m_symbolCount = 0;
};

inline const Type& Expr::type() const
{
    return m_builder->program().values[m_value].type;
}

} // namespace irscope::program

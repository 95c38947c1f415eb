#pragma once

#include "model/formats/onnx/export/bounds.h"
#include "model/formats/onnx/export/size_scope.h"
#include "model/passes/editing.h"

#include <QSet>

#include <functional>

namespace irscope::onnx_export {

/// A program of OnnxNodes and constants alone.
struct LoweredProgram {
    Program program;
    Types resultTypes; ///< as the source has them
    /// By record: the one whose ONNX node does its work too.
    QHash<Index, Index> mergedInto;
    /// The record of each operation that could not be lowered, and why.
    std::vector<std::pair<Index, QString>> refusals;
};

/// Whether a maximum or a minimum over an axis must give NaN if an element is.
enum class NanRule { Open, Propagates };

LoweredProgram lower(const Program& source, NanRule nanRule, Progress& progress);

class Lowering;

/// An operation as its rule sees it. The operands are the source's own values, so a rule can look at their producers.
class Site {
public:
    Site(Lowering& lowering, const Operation& operation)
        : m_lowering(lowering)
        , m_operation(operation)
    {
    }

    Lowering& lowering() const { return m_lowering; }
    const Operation& operation() const { return m_operation; }
    Builder& builder() const;
    Expr operator[](std::size_t position) const { return {builder(), m_operation.operands[position]}; }
    Exprs operands() const;
    /// Of a result.
    const Type& type(std::size_t result = 0) const { return Expr(builder(), m_operation.results[result]).type(); }
    DType dtype() const { return type().dtype; }

    Bounds boundsOf(Expr tensor) const;
    Bounds resultBounds() const { return boundsOf({builder(), m_operation.results[0]}); }
    /// Absent unless it is a constant of one element.
    std::optional<double> numberIn(Expr tensor) const;
    /// The tensor must have one.
    Site producerOf(Expr tensor) const;
    /// The same operation on operands of another dtype, with its result cast back.
    Expr computedIn(DType dtype) const;

private:
    Lowering& m_lowering;
    const Operation& m_operation;
};

template <typename Core>
const Core* producerAs(Expr tensor)
{
    return passes::producerAs<Core>(tensor.builder().program(), tensor.value());
}

/// Applies a rule to each operation. A rule adds OnnxNodes, or core operators that are lowered in turn.
class Lowering {
public:
    Lowering(Program program, NanRule nanRule, Progress& progress);
    LoweredProgram run() &&;

    Builder& builder() { return m_builder; }
    SizeScope& sizeScope() { return m_sizes; }
    const BoundsAnalysis& bounds() const { return m_bounds; }
    const passes::ConstantFolder& folder() const { return m_folder; }
    NanRule nanRule() const { return m_nanRule; }

    /// Whether the site is the tensor's only user, and in the same region.
    bool isOnlyUse(Expr tensor, const Site& site) const;
    /// Whether the tensor goes into a pool, through transpositions and casts at most.
    bool isPooled(Index value) const { return m_pooled.contains(value); }
    /// What the present rule adds does the work of the tensor's producer too, and is named after that.
    void mergeInto(Expr tensor);
    /// A region of what `fill` adds. That gets the arguments, and gives the results.
    Index addRegion(const Types& arguments, const std::function<Exprs(const Exprs&)>& fill);

private:
    Index resolved(Index value) const
    {
        return value < m_aliases.size() && m_aliases[value] != kNone ? m_aliases[value] : value;
    }
    void survey();
    void lowerRegion(Index index);
    void lowerOperation(Index index);
    void placeNode(Index index);
    void applyRule(const Operation& operation);

    Builder m_builder;
    Program& m_program;
    NanRule m_nanRule;
    Progress& m_progress;
    passes::ConstantFolder m_folder;
    BoundsAnalysis m_bounds;
    SizeScope m_sizes;
    LoweredProgram m_result;

    std::vector<Index> m_useCounts;
    std::vector<Index> m_regionOfValue;
    QSet<Index> m_pooled;
    std::vector<Index> m_aliases; ///< by value: the lowered one that stands for it
    QSet<Index> m_nested;         ///< the operations that addRegion() has taken
    std::vector<Index> m_placed;  ///< in the present region
    Index m_record = kNone;
    int m_depth = 0;
};

} // namespace irscope::onnx_export

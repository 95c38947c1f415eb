#pragma once

#include "model/formats/tvm/to_relax/relax_function.h"
#include "model/program/ops/elementwise.h"

#include <QSet>

namespace irscope::to_relax {

/// Appends typed expressions to a function, and adds none that would do nothing. It sees to it that 0.26 can tell the
/// shape of each, since that release builds no call whose shape it cannot. All throw Failure.
class Emitter {
public:
    using Values = std::vector<Index>;

    RelaxFunction& function() { return m_function; }
    Expression& at(Index x) { return m_function.expressions[x]; }
    const Type& type(Index x) { return at(x).type; }
    const Shape& shape(Index x) { return type(x).shape; }
    DType dtype(Index x) { return type(x).dtype; }
    std::int64_t rank(Index x) { return type(x).rank(); }

    /// What follows is written for this operation of the typed program.
    void beginOperation(Index operation);
    /// Says why what follows is not the plain counterpart. It leads the list of changes.
    void explain(const char* note) { m_note = note; }
    /// Writes into a scope until leaveScope(), which takes what this gives.
    Index enterScope(Index scope);
    void leaveScope(Index outer, Index result);

    Index add(Expression expression);
    Index call(std::string_view op, Values arguments, Type result, Attributes attributes = {});
    /// The result has the type of the first argument.
    Index apply(std::string_view op, Values arguments, Attributes attributes = {});
    Index tuple(const Values& fields);
    /// Adds a field to the type of a call, an If or a parameter, and picks it.
    Index nextItem(Index tuple, Type field);
    Index shapeLiteral(Shape extents);
    Index integerLiteral(const Dim& number);
    Index realLiteral(double number);

    Index constant(std::shared_ptr<const Tensor> tensor);
    Index constant(const Array& array);
    Index scalar(DType dtype, double number);
    Index like(Index x, double number) { return scalar(dtype(x), number); }
    /// The elements of a small constant, and otherwise null.
    Array known(Index x);
    /// Of a constant with one element, if a double holds it exactly.
    std::optional<double> knownNumber(Index x);
    /// The result of arithmetic on constant sizes, shifts or scales, which 0.26 often needs to know. Otherwise kNone.
    Index folded(const Operator& op, const Values& operands, const Type& result);

    bool isDefined(const Dim& extent) const;
    void define(const Shape& extents);
    Dim newSymbol() { return Dim::anonymous(--m_lastSymbol); }
    /// Checks the shape at run time, and defines its new symbols.
    Index match(Index x, Shape extents);
    /// The same, unless it has that shape already.
    Index conform(Index x, const Shape& extents) { return shape(x) == extents ? x : match(x, extents); }
    /// Defines a symbol for each element of a vector of sizes.
    void readSizes(Index vector, const Shape& symbols);

    /// Stretches the operands so that their leading axes broadcast in 0.26 too, and gives the shape of those.
    Shape broadcastTogether(Values& operands, std::int64_t trailingAxes = 0);
    Index broadcast(Index x, const Shape& extents);
    Index filled(DType dtype, const Shape& extents, bool withOnes);
    Index binary(Binary::Kind kind, Index left, Index right);
    Index compare(std::string_view op, Index left, Index right);
    Index where(Index condition, Index ifTrue, Index ifFalse);
    Index astype(Index x, DType to);

    Index arange(const Dim& length);
    /// As an int64 vector.
    Index sizes(const Shape& extents);
    /// As an int64 scalar.
    Index size(const Dim& extent) { return reshape(sizes({extent}), {}); }
    Index reshape(Index x, const Shape& extents);
    Index permute(Index x, Ints axes);
    Index take(Index x, Index indices, std::int64_t axis, const char* mode);
    /// `count` elements from `begin` on, all inside the axis.
    Index slice(Index x, std::int64_t axis, const Dim& begin, const Dim& count);
    Index concat(const Values& parts, std::int64_t axis);
    /// `widths` are before and after for one axis, then for the next.
    Index pad(Index x, Ints widths, const char* mode = "constant", double value = 0);
    Index reduce(std::string_view op, Index x, const Ints& axes, bool keepsAxes);

private:
    /// The extent that some symbolic ones broadcast to.
    struct Joint {
        Dim extent;
        Shape parts;
        Index scope = 0;
    };

    Dim jointExtent(const Dim& one, const Dim& other);
    Index stretch(Index x, const Shape& extents, std::int64_t trailingAxes);
    /// The call that was written for the same operation, if it is of that operator.
    const Expression* ownCall(Index x, std::string_view op);

    RelaxFunction m_function;
    Index m_scope = 0;
    Index m_block = 0;
    Index m_operation = kNone;
    const char* m_note = nullptr;
    QSet<QString> m_symbols;
    std::int64_t m_lastSymbol = 0; ///< the typed program counts upwards
    std::vector<Joint> m_joints;
};

/// Throws Unsupported, with a reason that goes on from "TVM 0.26 ".
[[noreturn]] void refuse(const QString& whatItLacks);

} // namespace irscope::to_relax

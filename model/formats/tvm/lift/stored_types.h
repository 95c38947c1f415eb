#pragma once

#include "model/formats/tvm/lift/lift_context.h"

#include <QSet>

#include <functional>

namespace irscope::tvm {

/// Reads the types and symbolic sizes that a file states, in the program's terms. A type is given as its record.
class StoredTypes {
public:
    /// Makes a value of the type: an argument, or a result of an opaque operation.
    using MakeValue = std::function<Expr(Type)>;
    /// The terms that type variables stand for.
    using TypeArguments = QHash<Index, Index>;

    explicit StoredTypes(LiftContext& context);

    /// What inference left on an expression. kNone if there is nothing, or the user's shapes have made it stale.
    Index storedOn(Index expression) const;
    /// The same for a variable's annotation or a function's result.
    Index declaredOn(Index record) const;
    /// Of a TIR expression. A size variable that is not bound becomes a named symbol, or the number that the user set.
    Dim size(Index expression, int depth = 0);
    Shape sizes(std::span<const Index> expressions);
    /// Says nothing for a record that is no tensor type.
    Type tensorType(Index type);
    QString text(Index type, int depth = 0);

    /// A term of new values that has the type.
    Index instantiate(Index type, const MakeValue& make, const TypeArguments& arguments = {}, int depth = 0);
    /// A term of new values that has the type of another.
    Index imitate(Index term, const MakeValue& make);
    /// A value of a data type or a reference, such as Option[float32[3]].
    Index applied(const QString& name, std::vector<Index> arguments);
    /// Notes what the type's variables must be for the term to have it.
    void deduce(Index type, Index term, TypeArguments& arguments, int depth = 0);

    /// Whether nothing in the type contradicts the term.
    bool agrees(Index term, Index type);
    /// The term as the type describes it, whose new size variables are bound on the way. With `forgets`, an extent that
    /// the type leaves open is no longer known. Throws TypeError.
    Index ascribe(Index term, Index type, bool forgets);
    /// Binds the size variables that stand alone in a tensor's or a shape's type.
    void bindSizes(Index type, const Shape& shape);

    /// Binds what a Relax variable's value says of sizes, even if its type is stale.
    void bindSizesOf(Index variable, Index term);
    /// Whether a variable is a size itself, as it can be from 0.26 on.
    bool isInteger(Index variable) const;

    /// A callee's size variables are bound for one call.
    std::size_t mark() const { return m_bound.size(); }
    void unbindSince(std::size_t mark);

private:
    enum class Kind { Tensor, Tuple, Shape, Integer, Other };

    Kind kindOf(Index type) const;
    bool isSizeVariable(Index record) const;
    /// The list of extents of a tensor's or a shape's type, or kNone.
    Index extentsOf(Index type) const;
    std::optional<Shape> shapeIn(Index type);
    Dim newSymbol(Index variable);
    void bind(Index variable, const Dim& value);
    Index prototypeOf(Index type, const TypeArguments& arguments, int depth);

    LiftContext& m_context;
    const IrView& m_view;
    Builder& m_builder;
    QHash<Index, Dim> m_sizes; ///< by variable
    std::vector<Index> m_bound;
    QHash<Index, QString> m_names; ///< by bound variable, of those that became symbols
    QSet<QString> m_takenNames;
};

} // namespace irscope::tvm

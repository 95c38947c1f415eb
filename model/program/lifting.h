#pragma once

#include "model/graph/attribute.h"
#include "model/program/builder.h"

#include <functional>

namespace irscope {
class OperatorRegistry;
}

namespace irscope::program {

/// Thrown for an operand whose type is not known. The operation becomes opaque, and is not itself to blame.
class MissingType : public Unsupported {
public:
    MissingType()
        : Unsupported(QString())
    {
    }
};

/// One use of a dialect's operator, as its lifting sees it. Everything here throws TypeError or Unsupported.
class Call {
public:
    Call(Builder& builder, QString name, std::span<const Index> operandTerms)
        : m_builder(builder)
        , m_name(std::move(name))
        , m_terms(operandTerms)
    {
    }
    Q_DISABLE_COPY_MOVE(Call)
    virtual ~Call() = default;

    Builder& builder() const { return m_builder; }
    const QString& name() const { return m_name; }
    std::span<const Index> terms() const { return m_terms; }
    std::size_t size() const { return m_terms.size(); }
    Index term(std::size_t position) const;
    Expr operator[](std::size_t position) const { return tensorIn(term(position), position); }
    /// An operand that is a tuple of tensors.
    Exprs tuple(std::size_t position) const;
    /// An operand that takes the given type if it is a parameter without one, as a weight may be.
    Expr weight(std::size_t position, const std::function<Type()>& implied) const;

    /// Null if there is none.
    virtual AttributeValue attribute(std::string_view name) const = 0;
    bool has(std::string_view name) const { return !attribute(name).isNull(); }
    std::int64_t integer(std::string_view name) const;
    double real(std::string_view name) const;
    bool flag(std::string_view name) const { return integer(name) != 0; }
    /// Empty if there is none.
    QString text(std::string_view name) const;
    /// `unset` if there is none.
    DType dtype(std::string_view name, DType unset = {}) const;
    /// These two flatten nested lists, and give none for an attribute that is null.
    Ints integers(std::string_view name) const;
    std::vector<double> reals(std::string_view name) const;
    template <typename Choice>
    Choice choice(std::string_view name, std::initializer_list<std::pair<const char*, Choice>> choices) const
    {
        const QString word = text(name);
        for (const auto& [spelling, meaning] : choices) {
            if (word == QLatin1StringView(spelling))
                return meaning;
        }
        throw unknownValue(name);
    }

    /// For an operator that has a type rule and no more.
    Exprs typesOnly(Types types, const QString& reason = u"only its type is known"_s) const;

private:
    Expr tensorIn(Index term, std::size_t position) const;
    Unsupported unknownValue(std::string_view name) const;

    Builder& m_builder;
    QString m_name;
    std::span<const Index> m_terms;
};

/// What an operator gives: a tensor, a tuple of tensors, or any term.
using Lifted = std::variant<Expr, Exprs, Index>;

/// The meaning of a dialect's operator, in core operators. Its types, value and cost follow from that.
struct Lifting {
    std::function<Lifted(const Call&)> lift;
};

/// Fills one dialect's column of the operator registry.
class LiftingColumn {
public:
    LiftingColumn(OperatorRegistry& registry, QString column);

    /// `names` are separated by spaces.
    void add(const char* names, std::function<Lifted(const Call&)> lift);
    /// Of an operator that has been added.
    Lifting find(const QString& name) const;

private:
    OperatorRegistry& m_registry;
    QString m_column;
};

/// Adds the operations, and gives the term of the result.
Index liftCall(const Lifting& lifting, const Call& call);

} // namespace irscope::program

#pragma once

#include "model/program/array.h"
#include "model/program/errors.h"

namespace irscope::program {

/// What a type rule sees. A run asks the rule again with the real shapes and the symbols' values, so a kernel may
/// rely on all that its rule requires.
class OperandTypes {
public:
    explicit OperandTypes(std::span<const Type* const> types, const SymbolValues* symbols = nullptr)
        : m_types(types)
        , m_symbols(symbols)
    {
    }

    std::size_t size() const { return m_types.size(); }
    /// Throws TypeError if there is none.
    const Type& operator[](std::size_t position) const;
    /// Every extent among an operator's attributes goes through these.
    Dim resolve(const Dim& extent) const { return m_symbols ? extent.evaluated(*m_symbols) : extent; }
    Shape resolve(Shape shape) const;
    /// The dtype of the operands from `first` up to `last`. Throws TypeError if they differ.
    DType commonDType(std::size_t first = 0, std::size_t last = -1) const;

private:
    std::span<const Type* const> m_types;
    const SymbolValues* m_symbols;
};

/// What a kernel sees.
struct Evaluation {
    std::span<const Array> in;
    Types resultTypes;
    SymbolValues& symbols;
    Progress& progress;

    /// These throw Failure for an extent that has no value.
    std::int64_t sizeOf(const Dim& extent) const;
    Ints resultShape(std::size_t result = 0) const;
    /// Its elements are not set.
    Array newResult(std::size_t result = 0) const { return {resultTypes[result].dtype, resultShape(result)}; }
};

/// An operator with its attributes. Immutable.
class Operator {
public:
    virtual ~Operator() = default;

    virtual QString name() const = 0;
    /// Throws TypeError. An extent that depends on the operands' elements is unknown.
    virtual Types resultTypes(const OperandTypes& in) const = 0;
    /// The multiply-accumulates of convolutions and matrix products.
    virtual Dim macs(const OperandTypes& /*in*/, const Type& /*result*/) const { return 0; }
    /// Throws Failure, such as for an index out of range.
    virtual Arrays evaluate(Evaluation& run) const = 0;

    /// The core operator's attributes, or null if this is another.
    template <typename Core>
    const Core* as() const;
};

/// Checks the operands by the operator's type rule, and evaluates it. Throws Failure.
Arrays evaluate(const Operator& op, std::span<const Array> operands, SymbolValues& symbols, Progress& progress);

/// A core operator is a plain struct of attributes, with kName, resultTypes(), evaluate() and perhaps macs().
template <typename Core>
class CoreOperator final : public Operator {
public:
    explicit CoreOperator(Core core)
        : m_core(std::move(core))
    {
    }

    const Core& core() const { return m_core; }
    QString name() const override { return QString::fromLatin1(Core::kName); }
    Types resultTypes(const OperandTypes& in) const override { return listOf<Type>(m_core.resultTypes(in)); }
    Arrays evaluate(Evaluation& run) const override { return listOf<Array>(m_core.evaluate(run)); }
    Dim macs(const OperandTypes& in, const Type& result) const override
    {
        if constexpr (requires { m_core.macs(in, result); })
            return m_core.macs(in, result);
        else
            return 0;
    }

private:
    /// An operator with one result gives it bare.
    template <typename Item>
    static std::vector<Item> listOf(std::vector<Item> items)
    {
        return items;
    }
    template <typename Item>
    static std::vector<Item> listOf(Item item)
    {
        std::vector<Item> items;
        items.push_back(std::move(item));
        return items;
    }

    Core m_core;
};

template <typename Core>
const Core* Operator::as() const
{
    return typeid(*this) == typeid(CoreOperator<Core>) ? &static_cast<const CoreOperator<Core>*>(this)->core()
                                                       : nullptr;
}

} // namespace irscope::program

#include "model/program/dim.h"

#include "model/core/text.h"
#include "model/program/dim_parts.h"

#include <QStringList>
#include <QtNumeric>

#include <algorithm>
#include <vector>

namespace irscope::program {
namespace {

/// These bound the work of one operation, and the depth of evaluated(), however long a chain of layers is.
constexpr std::size_t kMostMonomials = 24;
constexpr std::size_t kMostFactors = 12;
constexpr qsizetype kLongestFactor = 200;

struct Factor {
    enum class Kind { Symbol, Quotient, Minimum, Maximum };

    Kind kind = Kind::Symbol;
    QString key; ///< its text, with the serial numbers of anonymous symbols
    bool isNamed = true;
    bool isNeverNegative = true;
    Dim left;
    Dim right;
};

using FactorPtr = std::shared_ptr<const Factor>;

struct Monomial {
    std::int64_t coefficient = 0;
    std::vector<FactorPtr> factors; ///< sorted by key
};

using Monomials = std::vector<Monomial>;

const QString& keyOf(const FactorPtr& factor)
{
    return factor->key;
}

bool hasSameFactors(const Monomial& left, const Monomial& right)
{
    return std::ranges::equal(left.factors, right.factors, {}, keyOf, keyOf);
}

/// The highest degree first.
bool precedes(const Monomial& left, const Monomial& right)
{
    if (left.factors.size() != right.factors.size())
        return left.factors.size() > right.factors.size();
    return std::ranges::lexicographical_compare(left.factors, right.factors, {}, keyOf, keyOf);
}

std::int64_t quotientTowardsMinusInfinity(std::int64_t left, std::int64_t right)
{
    return left / right - (left % right != 0 && (left < 0) != (right < 0));
}

} // namespace

struct Dim::Polynomial {
    Monomials monomials; ///< empty for unknown

    static Monomials of(const Dim& dim)
    {
        return dim.isStatic() ? Monomials{{dim.m_number, {}}} : dim.m_polynomial->monomials;
    }

    static Dim sumOf(Monomials parts)
    {
        std::sort(parts.begin(), parts.end(), precedes);
        Monomials sum;
        for (Monomial& part : parts) {
            if (sum.empty() || !hasSameFactors(sum.back(), part))
                sum.push_back(std::move(part));
            else if (qAddOverflow(sum.back().coefficient, part.coefficient, &sum.back().coefficient))
                return unknown();
        }
        std::erase_if(sum, [](const Monomial& part) { return part.coefficient == 0; });
        if (sum.empty() || sum.front().factors.empty())
            return sum.empty() ? 0 : sum.front().coefficient;
        if (sum.size() > kMostMonomials || sum.front().factors.size() > kMostFactors)
            return unknown();
        Dim dim;
        dim.m_polynomial = std::make_shared<const Polynomial>(Polynomial{std::move(sum)});
        return dim;
    }

    static Dim ofFactor(Factor factor) { return sumOf({{1, {std::make_shared<const Factor>(std::move(factor))}}}); }

    static QString keyOfSum(const Dim& dim)
    {
        QString text;
        for (const Monomial& part : of(dim)) {
            QStringList words;
            const QString size = QString::number(part.coefficient).remove(u'-');
            if (size != u"1" || part.factors.empty())
                words << size;
            for (const FactorPtr& factor : part.factors)
                words << factor->key;
            if (!text.isEmpty() || part.coefficient < 0)
                text += text.isEmpty() ? u"-"_s : part.coefficient < 0 ? u" - "_s : u" + "_s;
            text += words.join(u" * "_s);
        }
        return text;
    }

    static Dim compound(Factor::Kind kind, const QString& function, const Dim& left, const Dim& right,
                        bool isNeverNegative)
    {
        const QString key = u"%1(%2, %3)"_s.arg(function, keyOfSum(left), keyOfSum(right));
        if (left.isUnknown() || right.isUnknown() || key.size() > kLongestFactor)
            return unknown();
        return ofFactor({kind, key, left.isNamed() && right.isNamed(), isNeverNegative, left, right});
    }

    /// Moves the parts that the divisor goes into to `whole`, divided, and leaves the others.
    static void divide(Monomials& parts, const Monomial& divisor, Monomials& whole)
    {
        std::erase_if(parts, [&](const Monomial& part) {
            if (part.coefficient % divisor.coefficient
                || !std::ranges::includes(part.factors, divisor.factors, {}, keyOf, keyOf))
                return false;
            whole.push_back({part.coefficient / divisor.coefficient, {}});
            std::ranges::set_difference(part.factors, divisor.factors, std::back_inserter(whole.back().factors), {},
                                        keyOf, keyOf);
            return true;
        });
    }

    template <typename Test>
    bool allFactors(Test test) const
    {
        return !monomials.empty() && std::ranges::all_of(monomials, [&](const Monomial& part) {
            return std::ranges::all_of(part.factors, [&](const FactorPtr& factor) { return test(part, *factor); });
        });
    }
};

Dim Dim::unknown()
{
    static const auto nothing = std::make_shared<const Polynomial>();
    Dim dim;
    dim.m_polynomial = nothing;
    return dim;
}

Dim Dim::symbol(const QString& name)
{
    return Polynomial::ofFactor({.key = name});
}

Dim Dim::anonymous(std::int64_t serial, bool mayBeNegative)
{
    // No name from a file holds a control character.
    return Polynomial::ofFactor(
        {.key = u'\a' + QString::number(serial), .isNamed = false, .isNeverNegative = !mayBeNegative});
}

bool Dim::isUnknown() const
{
    return m_polynomial && m_polynomial->monomials.empty();
}

bool Dim::isNamed() const
{
    return isStatic() || m_polynomial->allFactors([](const Monomial&, const Factor& factor) { return factor.isNamed; });
}

bool Dim::isNeverNegative() const
{
    if (isStatic())
        return m_number >= 0;
    const auto holds = [](const Monomial& part, const Factor& it) {
        return part.coefficient > 0 && it.isNeverNegative;
    };
    return m_polynomial->allFactors(holds) && m_polynomial->monomials.back().coefficient > 0;
}

QString Dim::symbolName() const
{
    if (isStatic() || m_polynomial->monomials.size() != 1)
        return {};
    const Monomial& only = m_polynomial->monomials.front();
    const bool isBare = only.coefficient == 1 && only.factors.size() == 1;
    return isBare && only.factors.front()->kind == Factor::Kind::Symbol ? only.factors.front()->key : QString();
}

Dim Dim::evaluated(const SymbolValues& values) const
{
    if (isStatic() || isUnknown())
        return *this;
    const auto valueOf = [&](const Factor& factor) {
        if (factor.kind == Factor::Kind::Symbol)
            return values.contains(factor.key) ? Dim(values.value(factor.key)) : unknown();
        const Dim left = factor.left.evaluated(values);
        const Dim right = factor.right.evaluated(values);
        if (factor.kind == Factor::Kind::Quotient)
            return floorDiv(left, right);
        return factor.kind == Factor::Kind::Minimum ? minOf(left, right) : maxOf(left, right);
    };
    Dim sum;
    for (const Monomial& part : m_polynomial->monomials) {
        Dim product = part.coefficient;
        for (const FactorPtr& factor : part.factors)
            product = product * valueOf(*factor);
        sum = sum + product;
    }
    return sum;
}

QString Dim::text() const
{
    if (isStatic())
        return QString::number(m_number);
    return isNamed() ? Polynomial::keyOfSum(*this) : u"?"_s;
}

bool Dim::operator==(const Dim& other) const
{
    if (isStatic() || other.isStatic())
        return number() == other.number();
    const auto isSame = [](const Monomial& left, const Monomial& right) {
        return left.coefficient == right.coefficient && hasSameFactors(left, right);
    };
    return !isUnknown() && std::ranges::equal(m_polynomial->monomials, other.m_polynomial->monomials, isSame);
}

Dim operator+(const Dim& left, const Dim& right)
{
    if (std::int64_t sum = 0; left.isStatic() && right.isStatic())
        return qAddOverflow(left.m_number, right.m_number, &sum) ? Dim::unknown() : sum;
    if (left.isUnknown() || right.isUnknown())
        return Dim::unknown();
    Monomials parts = Dim::Polynomial::of(left);
    std::ranges::move(Dim::Polynomial::of(right), std::back_inserter(parts));
    return Dim::Polynomial::sumOf(std::move(parts));
}

Dim operator*(const Dim& left, const Dim& right)
{
    if (std::int64_t product = 0; left.isStatic() && right.isStatic())
        return qMulOverflow(left.m_number, right.m_number, &product) ? Dim::unknown() : product;
    if (left.isUnknown() || right.isUnknown())
        return Dim::unknown();
    if (left == 1 || right == 1)
        return left == 1 ? right : left;
    Monomials parts;
    for (const Monomial& one : Dim::Polynomial::of(left)) {
        for (const Monomial& other : Dim::Polynomial::of(right)) {
            Monomial& part = parts.emplace_back();
            if (qMulOverflow(one.coefficient, other.coefficient, &part.coefficient))
                return Dim::unknown();
            std::ranges::merge(one.factors, other.factors, std::back_inserter(part.factors), {}, keyOf, keyOf);
        }
    }
    return Dim::Polynomial::sumOf(std::move(parts));
}

Dim floorDiv(const Dim& left, const Dim& right)
{
    using Polynomial = Dim::Polynomial;
    if (left.isUnknown() || right.isUnknown() || right == 0)
        return Dim::unknown();
    if (right == 1 || right == -1)
        return left * right;
    if (left.isStatic() && right.isStatic())
        return quotientTowardsMinusInfinity(left.m_number, right.m_number);

    Monomials rest = Polynomial::of(left);
    Monomials whole;
    const Monomials divisor = Polynomial::of(right);
    if (divisor.front().coefficient > 0) {
        Monomials leading{rest.front()};
        Polynomial::divide(divisor.size() == 1 ? rest : leading, divisor.front(), whole);
    }
    if (divisor.size() > 1) {
        Dim guess = Polynomial::sumOf(std::exchange(whole, {}));
        if (guess * right == left)
            return guess;
    }
    Dim remainder = Polynomial::sumOf(rest);
    Dim quotient = Polynomial::sumOf(std::move(whole));
    if (right.isStatic() && !rest.empty() && rest.back().factors.empty()) {
        const Dim steps = floorDiv(rest.back().coefficient, right);
        quotient = quotient + steps;
        remainder = remainder - steps * right;
    }
    if (remainder.isStatic() && (right.isStatic() || remainder == 0))
        return quotient;
    const bool isNeverNegative = remainder.isNeverNegative() && right.isNeverNegative();
    return quotient + Polynomial::compound(Factor::Kind::Quotient, u"floordiv"_s, remainder, right, isNeverNegative);
}

Dim minOf(const Dim& left, const Dim& right)
{
    if (left.isStatic() && right.isStatic())
        return std::min(left.m_number, right.m_number);
    if (const bool isLeft = (right - left).isNeverNegative(); isLeft || (left - right).isNeverNegative())
        return isLeft ? left : right;
    return Dim::Polynomial::compound(Factor::Kind::Minimum, u"min"_s, left, right,
                                     left.isNeverNegative() && right.isNeverNegative());
}

Dim maxOf(const Dim& left, const Dim& right)
{
    if (const Dim smaller = minOf(left, right); smaller == left || smaller == right)
        return smaller == left ? right : left;
    return Dim::Polynomial::compound(Factor::Kind::Maximum, u"max"_s, left, right,
                                     left.isNeverNegative() || right.isNeverNegative());
}

DimParts partsOf(const Dim& extent)
{
    using Polynomial = Dim::Polynomial;
    if (extent.isStatic() || extent.isUnknown())
        return {};
    Monomials parts = Polynomial::of(extent);
    Monomial last = std::move(parts.back());
    parts.pop_back();
    if (!parts.empty())
        return {DimParts::Sum, Polynomial::sumOf(std::move(parts)), Polynomial::sumOf({last})};
    if (last.coefficient != 1)
        return {DimParts::Product, Polynomial::sumOf({{1, last.factors}}), last.coefficient};
    const FactorPtr factor = last.factors.back();
    last.factors.pop_back();
    if (!last.factors.empty())
        return {DimParts::Product, Polynomial::sumOf({last}), Polynomial::sumOf({{1, {factor}}})};
    constexpr DimParts::Kind kKinds[]{DimParts::Leaf, DimParts::Quotient, DimParts::Minimum, DimParts::Maximum};
    return {kKinds[static_cast<int>(factor->kind)], factor->left, factor->right};
}

QString uniqueText(const Dim& extent)
{
    return Dim::Polynomial::keyOfSum(extent);
}

bool mayEqual(const Dim& left, const Dim& right)
{
    return left == right || (!(left.isStatic() && right.isStatic()) && !(left - right).isStatic());
}

bool mayReach(const Dim& extent, std::int64_t bound)
{
    return extent.number().value_or(bound) >= bound;
}

const Dim& moreSpecific(const Dim& left, const Dim& right)
{
    const auto rank = [](const Dim& dim) { return dim.isStatic() + dim.isNamed() + !dim.isUnknown(); };
    return rank(right) > rank(left) ? right : left;
}

} // namespace irscope::program

#pragma once

#include <QHash>
#include <QString>

#include <cstdint>
#include <memory>
#include <optional>

namespace irscope::program {

using SymbolValues = QHash<QString, std::int64_t>;

/// An extent: a number, a polynomial in symbols and their quotients, minima and maxima, or unknown. Equal
/// polynomials compare equal. Arithmetic gives unknown where it would overflow, divide by zero or grow unreadable.
class Dim {
public:
    Dim(std::int64_t number = 0)
        : m_number(number)
    {
    }
    static Dim unknown();
    /// A size that the file names, such as seq_len. It is not negative.
    static Dim symbol(const QString& name);
    /// A number that only a run will tell. Users see it as "?".
    static Dim anonymous(std::int64_t serial, bool mayBeNegative = false);

    bool isStatic() const { return !m_polynomial; }
    bool isUnknown() const;
    /// Static, or a formula in named symbols alone.
    bool isNamed() const;
    std::optional<std::int64_t> number() const { return isStatic() ? std::optional(m_number) : std::nullopt; }
    /// The key in SymbolValues if this is one symbol and nothing more, and otherwise empty.
    QString symbolName() const;
    bool isNeverNegative() const;
    /// Unknown if a symbol has no value.
    Dim evaluated(const SymbolValues& values) const;
    /// "3", "2 * n + 1", or "?" unless isNamed().
    QString text() const;

    /// Whether the two are the same whatever the symbols are. Unknown equals nothing.
    bool operator==(const Dim& other) const;
    friend Dim operator+(const Dim& left, const Dim& right);
    friend Dim operator*(const Dim& left, const Dim& right);
    friend Dim operator-(const Dim& left, const Dim& right) { return left + right * -1; }
    friend Dim floorDiv(const Dim& left, const Dim& right);
    friend Dim minOf(const Dim& left, const Dim& right);
    friend Dim maxOf(const Dim& left, const Dim& right);

    struct Polynomial;

private:
    std::int64_t m_number = 0;
    std::shared_ptr<const Polynomial> m_polynomial;
};

Dim floorDiv(const Dim& left, const Dim& right);
Dim minOf(const Dim& left, const Dim& right);
Dim maxOf(const Dim& left, const Dim& right);

/// For a positive divisor.
inline Dim ceilDiv(const Dim& left, const Dim& right)
{
    return floorDiv(left + right - 1, right);
}

/// False only if the two differ whatever the symbols are.
bool mayEqual(const Dim& left, const Dim& right);
/// False only if the extent is a number below the bound.
bool mayReach(const Dim& extent, std::int64_t bound);
/// Of two extents that must be equal, the one that says more.
const Dim& moreSpecific(const Dim& left, const Dim& right);

} // namespace irscope::program

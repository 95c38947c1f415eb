#pragma once

#include <QString>

#include <cstdint>

namespace irscope {

/// The type of a tensor's elements, and how they are encoded.
class DType {
public:
    enum Id : std::uint8_t {
        Unknown,
        // TOSA declares these four, and nothing computes with them, so they count as not known.
        ShapeIndex,
        Float6E2M3Fn,
        Float6E3M2Fn,
        MxInt8,
        Bool,
        Int4,
        Int8,
        Int16,
        Int32,
        Int48,
        Int64,
        UInt4,
        UInt8,
        UInt16,
        UInt32,
        UInt64,
        Float4E2M1Fn,
        Float8E3M4,
        Float8E4M3,
        Float8E4M3B11Fnuz,
        Float8E4M3Fn,
        Float8E4M3Fnuz,
        Float8E5M2,
        Float8E5M2Fnuz,
        Float8E8M0Fnu,
        Float16,
        BFloat16,
        Float32,
        Float64,
    };

    constexpr DType(Id id = Unknown)
        : m_id(id)
    {
    }
    /// Takes the spellings of every TVM release. Unknown for any other name, a vector's included.
    static DType parse(QStringView name);

    constexpr Id id() const { return m_id; }
    constexpr bool operator==(const DType&) const = default;
    /// "float32". Empty if unknown.
    QString name() const;
    /// As stored, so 8 for a boolean.
    int bits() const;
    constexpr bool isKnown() const { return m_id >= Bool; }
    constexpr bool isInteger() const { return m_id >= Int4 && m_id <= UInt64; }
    constexpr bool isUnsigned() const { return m_id >= UInt4 && m_id <= UInt64; }
    constexpr bool isFloat() const { return m_id > UInt64; }

    /// The range of an integer or a boolean. A uint64 is held as the int64 of the same bits, so its maximum is -1.
    std::int64_t minimum() const;
    std::int64_t maximum() const;
    /// The largest finite value of any type.
    double largest() const;

    /// The bits of one element of little-endian bytes. Elements below a byte are packed, the low bits first.
    std::uint64_t bitsAt(const char* bytes, std::size_t position) const;
    /// The integer of this type that has the same low bits. A boolean is 1 if any bit is set.
    std::int64_t integerOf(std::uint64_t bits) const;
    /// For any type.
    double realOf(std::uint64_t bits) const;
    /// The nearest float, ties to even. What is too large becomes infinite, or NaN where there is no infinity.
    std::uint64_t bitsOf(double real) const;
    double rounded(double real) const { return realOf(bitsOf(real)); }
    /// Text that reads back as the same element.
    QString textOf(std::uint64_t bits) const;

private:
    Id m_id;
};

} // namespace irscope

#include "model/program/array.h"

#include "model/core/tensor_elements.h"
#include "model/program/errors.h"
#include "model/program/memory_limit.h"

#include <QtEndian>

#include <algorithm>
#include <cmath>

namespace irscope::program {
namespace {

/// So that no count of bytes overflows.
constexpr std::int64_t kMostElements = std::int64_t{1} << 48;

template <typename To, typename From>
To converted(From number, DType from, DType to)
{
    if constexpr (std::is_floating_point_v<To>) {
        const double real =
            from == DType::UInt64 ? from.realOf(static_cast<std::uint64_t>(number)) : static_cast<double>(number);
        return static_cast<To>(to == DType::Float32 || to == DType::Float64 ? real : to.rounded(real));
    } else if constexpr (std::is_floating_point_v<From>) {
        if (to == DType::UInt64 && number >= 0x1p63 && number < 0x1p64)
            return static_cast<To>(static_cast<std::uint64_t>(number));
        return to.integerOf(to == DType::Bool ? number != 0 : truncated(number));
    } else {
        return to.integerOf(number);
    }
}

} // namespace

std::int64_t truncated(double real)
{
    if (std::abs(real) < 0x1p63)
        return static_cast<std::int64_t>(real);
    return std::isnan(real) ? 0 : real < 0 ? DType(DType::Int64).minimum() : DType(DType::Int64).maximum();
}

Array::Array(DType dtype, Ints shape)
    : m_dtype(dtype)
    , m_shape(std::move(shape))
    , m_size(1)
{
    // An empty array is bounded too, since kernels multiply and walk its other extents.
    std::int64_t bound = 1;
    for (const std::int64_t extent : m_shape) {
        if (extent < 0 || extent > kMostElements / bound)
            throw Failure(u"a tensor of shape %1 cannot be held"_s.arg(textOf(shapeOf(m_shape))));
        bound *= std::max<std::int64_t>(extent, 1);
        m_size *= extent;
    }
    const LimitedMemory memory;
    const std::size_t bytes = m_size * elementBytes(dtype);
    m_elements.reset(memory.allocate(bytes), [memory, bytes](void* block) { memory.deallocate(block, bytes); });
}

Array Array::of(const Tensor& tensor, Progress& progress)
{
    const DType dtype = DType::parse(tensor.dtype);
    if (!dtype.isKnown())
        throw Failure(u"elements of type \"%1\" cannot be decoded"_s.arg(printable(elided(tensor.dtype, 200))));
    if (const QString mismatch = sizeMismatch(tensor); !mismatch.isEmpty())
        throw Failure(mismatch);
    Array array(dtype, tensor.shape);
    withElementType(dtype, [&]<typename T>(T) {
        T* next = array.mutableData<T>();
        const T* end = next + array.size();
        readBytes(tensor, progress, [&](std::string_view chunk) {
            const auto count = std::min<qsizetype>(end - next, std::ssize(chunk) * 8 / dtype.bits());
            if (dtype.bits() == 8 * sizeof(T)) {
                qFromLittleEndian<T>(chunk.data(), count, next);
            } else {
                for (qsizetype position = 0; position < count; ++position) {
                    const std::uint64_t bits = dtype.bitsAt(chunk.data(), position);
                    next[position] =
                        dtype.isFloat() ? static_cast<T>(dtype.realOf(bits)) : static_cast<T>(dtype.integerOf(bits));
                }
            }
            next += count;
        });
    });
    return array;
}

Array Array::ofReals(DType dtype, Ints shape, std::span<const double> numbers)
{
    Array array(DType::Float64, std::move(shape));
    require(array.size() == std::ssize(numbers), "the numbers do not fill their shape");
    std::ranges::copy(numbers, array.mutableData<double>());
    return array.cast(dtype);
}

Array Array::ofIntegers(DType dtype, Ints shape, std::span<const std::int64_t> numbers)
{
    Array array(DType::Int64, std::move(shape));
    require(array.size() == std::ssize(numbers), "the numbers do not fill their shape");
    std::ranges::copy(numbers, array.mutableData<std::int64_t>());
    return array.cast(dtype);
}

double Array::realAt(std::int64_t position) const
{
    if (!m_dtype.isFloat())
        return m_dtype.realOf(data<std::int64_t>()[position]);
    return m_dtype == DType::Float64 ? data<double>()[position] : data<float>()[position];
}

QString Array::textAt(std::int64_t position) const
{
    return m_dtype.textOf(m_dtype.isFloat() ? m_dtype.bitsOf(realAt(position)) : data<std::int64_t>()[position]);
}

Array Array::reshaped(Ints shape) const
{
    Array array = *this;
    array.m_shape = std::move(shape);
    return array;
}

Array Array::cast(DType dtype) const
{
    if (dtype == m_dtype)
        return *this;
    Array result(dtype, m_shape);
    withElementType(m_dtype, [&]<typename From>(From) {
        withElementType(dtype, [&]<typename To>(To) {
            std::transform(data<From>(), data<From>() + m_size, result.mutableData<To>(),
                           [&](From number) { return converted<To>(number, m_dtype, dtype); });
        });
    });
    return result;
}

void Array::narrow()
{
    if (m_dtype.bits() == static_cast<int>(8 * elementBytes(m_dtype)))
        return;
    withElementType(m_dtype, [&]<typename T>(T) {
        for (T& element : std::span(mutableData<T>(), m_size))
            element = converted<T>(element, m_dtype, m_dtype);
    });
}

Tensor Array::toTensor() const
{
    const int bits = m_dtype.bits();
    const auto bytes = std::make_shared<std::string>((m_size * bits + 7) / 8, '\0');
    for (std::int64_t position = 0; position < m_size; ++position) {
        std::uint64_t element = m_dtype.isFloat() ? m_dtype.bitsOf(realAt(position)) : data<std::int64_t>()[position];
        if (bits == 4)
            element = (element & 15) << position % 2 * 4 | static_cast<unsigned char>((*bytes)[position / 2]);
        for (int byte = 0; byte * 8 < bits; ++byte)
            (*bytes)[position * bits / 8 + byte] = static_cast<char>(element >> 8 * byte);
    }
    return {.dtype = m_dtype.name(), .shape = m_shape, .stored = *bytes, .owner = bytes, .byteCount = bytes->size()};
}

} // namespace irscope::program

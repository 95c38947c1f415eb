#pragma once

#include "model/core/progress.h"
#include "model/core/tensor.h"
#include "model/program/type.h"

namespace irscope::program {

/// A tensor's elements in memory, in row-major order. Copies share them. They are held as double for float64, as
/// float for every other float, and as int64 for integers and booleans, so that a kernel is written for three types.
class Array {
public:
    Array() = default;
    /// The elements are not set. Throws Failure if they cannot be counted, and std::bad_alloc.
    Array(DType dtype, Ints shape);
    /// Decodes. Throws Failure if the tensor is damaged, or of a dtype that is not known.
    static Array of(const Tensor& tensor, Progress& progress);
    /// Each number is cast to the dtype.
    static Array ofReals(DType dtype, Ints shape, std::span<const double> numbers);
    static Array ofIntegers(DType dtype, Ints shape, std::span<const std::int64_t> numbers);
    /// What one element takes in memory.
    static std::size_t elementBytes(DType dtype) { return dtype.isFloat() && dtype != DType::Float64 ? 4 : 8; }

    bool isNull() const { return !m_elements; }
    DType dtype() const { return m_dtype; }
    const Ints& shape() const { return m_shape; }
    std::int64_t size() const { return m_size; }
    Type type() const { return {m_dtype, shapeOf(m_shape)}; }

    template <typename T>
    const T* data() const
    {
        return static_cast<const T*>(m_elements.get());
    }
    /// For whoever has just made the array.
    template <typename T>
    T* mutableData()
    {
        return static_cast<T*>(m_elements.get());
    }
    /// Slow, but for any dtype.
    double realAt(std::int64_t position) const;
    QString textAt(std::int64_t position) const;

    /// The shape must have as many elements.
    Array reshaped(Ints shape) const;
    /// Floats become integers by truncation, integers wrap, and a boolean tests for non-zero.
    Array cast(DType dtype) const;
    /// Rounds or wraps elements that were computed in the wider type that holds them.
    void narrow();
    /// Encodes, as a file would hold it.
    Tensor toTensor() const;

private:
    DType m_dtype;
    Ints m_shape;
    std::int64_t m_size = 0;
    std::shared_ptr<void> m_elements;
};

using Arrays = std::vector<Array>;

/// Calls `work` with a zero of the type that holds the dtype's elements.
template <typename Work>
void withElementType(DType dtype, const Work& work)
{
    if (dtype == DType::Float64)
        work(double{});
    else if (dtype.isFloat())
        work(float{});
    else
        work(std::int64_t{});
}

/// Towards zero. NaN gives 0, and what is out of range the nearest int64.
std::int64_t truncated(double real);

} // namespace irscope::program

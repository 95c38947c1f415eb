#pragma once

#include "model/core/dtype.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace irscope::program {

/// Sums and products of integers wrap.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <typename T>
T plus(T left, T right)
{
    return static_cast<T>(static_cast<Wrapping<T>>(left) + static_cast<Wrapping<T>>(right));
}

template <typename T>
T times(T left, T right)
{
    return static_cast<T>(static_cast<Wrapping<T>>(left) * static_cast<Wrapping<T>>(right));
}

template <typename T>
bool isLess(T left, T right, DType dtype)
{
    return dtype == DType::UInt64 ? static_cast<Wrapping<T>>(left) < static_cast<Wrapping<T>>(right) : left < right;
}

/// These two give NaN if either is.
template <typename T>
T larger(T left, T right, DType dtype)
{
    if constexpr (std::is_integral_v<T>)
        return isLess(left, right, dtype) ? right : left;
    else
        return std::isnan(right) ? right : std::max(left, right);
}

template <typename T>
T smaller(T left, T right, DType dtype)
{
    if constexpr (std::is_integral_v<T>)
        return isLess(right, left, dtype) ? right : left;
    else
        return std::isnan(right) ? right : std::min(left, right);
}

/// How a reduction, a scan or a scatter folds one element into another.
enum class Combiner { Sum, Product, Min, Max, Replace };

template <typename T>
T combined(Combiner combiner, T before, T element, DType dtype)
{
    switch (combiner) {
    case Combiner::Sum:
        return plus(before, element);
    case Combiner::Product:
        return times(before, element);
    case Combiner::Min:
        return smaller(before, element, dtype);
    case Combiner::Max:
        return larger(before, element, dtype);
    default:
        return element;
    }
}

/// What leaves any element as it is.
template <typename T>
T identityOf(Combiner combiner, DType dtype)
{
    if (combiner != Combiner::Min && combiner != Combiner::Max)
        return combiner == Combiner::Product;
    if constexpr (std::is_integral_v<T>)
        return combiner == Combiner::Min ? dtype.maximum() : dtype.minimum();
    else
        return combiner == Combiner::Min ? INFINITY : -INFINITY;
}

} // namespace irscope::program

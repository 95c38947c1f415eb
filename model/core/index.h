#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace irscope {

/// A position in one of the flat arrays that the model is made of.
using Index = std::uint32_t;
constexpr Index kNone = std::numeric_limits<Index>::max();

/// A run of neighbours in a flat array.
struct Range {
    Index first = 0;
    Index count = 0;

    template <typename T>
    std::span<const T> of(const std::vector<T>& items) const
    {
        return std::span(items).subspan(first, count);
    }
};

/// One list of indices for each key, in two flat arrays.
class IndexLists {
public:
    IndexLists() = default;

    /// `visit(add)` must call `add(key, item)` for each pair. It runs twice: to count, then to fill.
    template <typename Visit>
    IndexLists(std::size_t keyCount, const Visit& visit)
        : m_starts(keyCount + 2)
    {
        visit([&](Index key, Index) { ++m_starts[key + 2]; });
        for (std::size_t key = 2; key < m_starts.size(); ++key)
            m_starts[key] += m_starts[key - 1];
        m_items.resize(m_starts.back());
        visit([&](Index key, Index item) { m_items[m_starts[key + 1]++] = item; });
    }

    std::span<const Index> operator[](Index key) const
    {
        return std::span(m_items).subspan(m_starts[key], m_starts[key + 1] - m_starts[key]);
    }
    /// The lists one after the other.
    std::span<const Index> all() const { return m_items; }

private:
    std::vector<Index> m_starts;
    std::vector<Index> m_items;
};

} // namespace irscope

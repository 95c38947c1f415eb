#pragma once

#include <cstddef>
#include <vector>

namespace irscope {

/// Has the system map memory that is about to be filled. That costs less than a page fault for each page.
void mapNow(void* start, std::size_t size);

/// For a list that is sure to get about that long.
template <typename T>
void reserveMapped(std::vector<T>& items, std::size_t count)
{
    items.reserve(count);
    mapNow(items.data(), count * sizeof(T));
}

/// For a program to call at its start. Otherwise glibc puts off merging small freed blocks, and leaves a million at a
/// time to whichever thread allocates next, when they are no longer in the cache.
void mergeFreedBlocksAtOnce();

} // namespace irscope

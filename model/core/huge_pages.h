#pragma once

#include <memory>

#include <sys/mman.h>

namespace irscope {

/// Spares fresh memory a page fault for each 4 KB. Only a hint, so its failure is of no interest.
inline void preferHugePages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size)
{
#ifdef MADV_HUGEPAGE
    constexpr std::size_t kHugePage = 2 << 20;
    if (std::align(kHugePage, kHugePage, start, size))
        ::madvise(start, size / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

} // namespace irscope

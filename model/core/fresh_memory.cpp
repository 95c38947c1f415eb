#include "model/core/fresh_memory.h"

#include <algorithm>
#include <memory>

#include <sys/mman.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace irscope {

void mapNow([[maybe_unused]] void* start, [[maybe_unused]] std::size_t size)
{
#ifdef MADV_POPULATE_WRITE
    constexpr std::size_t kLargestPage = 1 << 16;
    // Other threads cannot get memory from the system during a step.
    constexpr std::size_t kStep = 8 * kLargestPage;
    if (!std::align(kLargestPage, kLargestPage, start, size))
        return;
    // Only a hint, so its failure is of no interest.
    for (std::size_t done = 0; done < size; done += kStep)
        ::madvise(static_cast<char*>(start) + done, std::min(kStep, size - done), MADV_POPULATE_WRITE);
#endif
}

void mergeFreedBlocksAtOnce()
{
#ifdef __GLIBC__
    [[maybe_unused]] static const int kIsSet = ::mallopt(M_MXFAST, 0);
#endif
}

} // namespace irscope

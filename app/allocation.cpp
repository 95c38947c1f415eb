// Large arrays get huge pages. Without them, page faults take a quarter of the time to open 100,000 operators.

#include "model/core/huge_pages.h"

#include <cstdlib>
#include <new>

void* operator new(std::size_t size)
{
    void* memory = std::malloc(size);
    if (!memory)
        throw std::bad_alloc();
    irscope::preferHugePages(memory, size);
    return memory;
}

void operator delete(void* memory) noexcept
{
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept
{
    std::free(memory);
}

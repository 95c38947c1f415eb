#pragma once

#include <QString>

#include <memory>
#include <optional>
#include <vector>

namespace irscope {

/// The bytes that this process may still take: the least of what the system has free, and of what its control groups
/// and its resource limits leave. /proc and /sys are read below `root`.
double availableMemory(const QString& root = {});

/// Throws Failure with both figures.
void requireMemory(double bytes, std::optional<double> limit);

struct MemoryAccount;

/// While it lives, the arrays and the scratch space that this thread makes may hold so many bytes at once.
/// Where there is none, as in folding, they answer to what the system has free at the time.
class MemoryLimit {
public:
    /// Absent for all that is available now.
    explicit MemoryLimit(std::optional<double> bytes);
    Q_DISABLE_COPY_MOVE(MemoryLimit)
    ~MemoryLimit();

private:
    std::shared_ptr<MemoryAccount> m_outer;
};

/// The one source of memory for arrays and scratch space. It answers to the limit under which it was made, and any
/// thread may give a block back, also after that limit has ended.
class LimitedMemory {
public:
    LimitedMemory();

    /// Throws Failure if it does not fit.
    void* allocate(std::size_t bytes) const;
    void deallocate(void* block, std::size_t bytes) const noexcept;
    bool operator==(const LimitedMemory&) const = default;

private:
    std::shared_ptr<MemoryAccount> m_account;
};

template <typename T>
struct LimitedAllocator {
    using value_type = T;

    LimitedAllocator() = default;
    template <typename Other>
    explicit LimitedAllocator(const LimitedAllocator<Other>& other)
        : memory(other.memory)
    {
    }
    /// No move, which would leave the source without its account.
    LimitedAllocator(const LimitedAllocator&) = default;
    LimitedAllocator& operator=(const LimitedAllocator&) = default;

    T* allocate(std::size_t count) { return static_cast<T*>(memory.allocate(count * sizeof(T))); }
    void deallocate(T* block, std::size_t count) { memory.deallocate(block, count * sizeof(T)); }
    bool operator==(const LimitedAllocator&) const = default;

    LimitedMemory memory;
};

/// For a kernel's tables, which can be far larger than its operands and results.
template <typename T>
using Scratch = std::vector<T, LimitedAllocator<T>>;

} // namespace irscope

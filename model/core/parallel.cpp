#include "model/core/parallel.h"

#include <QScopedValueRollback>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include <sys/resource.h>

namespace irscope {
namespace {

/// The lightest job takes about ten times as long for these as a thread takes to start.
constexpr std::size_t kItemsForTwoThreads = 20'000;

thread_local bool isInParallelWork = false;

} // namespace

void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work)
{
    static const std::size_t kCores = std::thread::hardware_concurrency();
    const std::size_t threads = isInParallelWork ? 1 : std::min(count, kCores);
    std::atomic<std::size_t> next = 0;
    const auto takeTurns = [&] {
        const QScopedValueRollback inside(isInParallelWork, isInParallelWork || threads > 1);
        for (std::size_t item = next++; item < count; item = next++)
            work(item);
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < threads)
        others.push_back(std::async(std::launch::async, takeTurns));
    takeTurns();
    for (std::future<void>& other : others)
        other.get();
}

void doBoth(std::size_t itemCount, const std::function<void()>& one, const std::function<void()>& other)
{
    if (itemCount >= kItemsForTwoThreads) {
        forEachInParallel(2, [&](std::size_t which) { which == 0 ? one() : other(); });
    } else {
        one();
        other();
    }
}

void letGoOf(std::shared_ptr<const void> object, std::size_t itemCount)
{
    if (itemCount >= kItemsForTwoThreads)
        std::thread([last = std::move(object)] {}).detach();
}

void lowerThreadPriority()
{
#ifdef Q_OS_LINUX // where each thread has a niceness of its own
    // At 10, a job would get only a tenth of a core that another program keeps busy.
    constexpr int kNiceness = 5;
    // It fails only in a program that is nicer already.
    ::setpriority(PRIO_PROCESS, 0, kNiceness);
    std::this_thread::yield(); // or it would keep a core that it has just taken from the GUI thread
#endif
}

} // namespace irscope

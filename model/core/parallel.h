#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace irscope {

/// Calls `work` with each number below `count`, on all cores. An exception arrives once every thread has ended.
inline void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work)
{
    std::atomic<std::size_t> next = 0;
    const auto takeTurns = [&] {
        for (std::size_t item = next++; item < count; item = next++)
            work(item);
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min<std::size_t>(count, std::thread::hardware_concurrency()))
        others.push_back(std::async(std::launch::async, takeTurns));
    takeTurns();
    for (std::future<void>& other : others)
        other.get();
}

} // namespace irscope

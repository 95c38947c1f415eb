#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace irscope {

/// Calls `work` with each number below `count`, on all cores. An exception arrives once every thread has ended. Inside
/// such work the cores are taken, so a further call stays on its thread.
void forEachInParallel(std::size_t count, const std::function<void(std::size_t)>& work);

/// Does two independent jobs: side by side, if they have so many items that a second thread pays.
void doBoth(std::size_t itemCount, const std::function<void()>& one, const std::function<void()>& other);

/// Gives up a share in an object. If it has that many items, this happens on a thread that nothing waits for, so its
/// destructor may do no more than free memory.
void letGoOf(std::shared_ptr<const void> object, std::size_t itemCount);

/// For background work, which would else make the GUI thread wait its turn. Threads that it starts inherit this.
void lowerThreadPriority();

} // namespace irscope

// Runs independent tasks on all cores.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace refprof {

/// Runs `task(0)` to `task(count - 1)` on the machine's cores, starting them in that order.
/// An exception reaches the caller once all have stopped.
inline void run_in_parallel(size_t count, const std::function<void(size_t)>& task,
                            size_t threads = std::thread::hardware_concurrency()) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < count;) task(index);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

inline void run_in_parallel(const std::vector<std::function<void()>>& tasks) {
  run_in_parallel(tasks.size(), [&](size_t index) { tasks[index](); });
}

/// Runs `task(part, first, end)` for each of kParallelParts stretches of the numbers below `count`.
inline constexpr size_t kParallelParts = 8;
inline void run_on_parts(size_t count, const std::function<void(size_t, size_t, size_t)>& task) {
  run_in_parallel(kParallelParts, [&](size_t part) {
    task(part, count * part / kParallelParts, count * (part + 1) / kParallelParts);
  });
}

}  // namespace refprof

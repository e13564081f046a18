// A second thread that works through tasks in order.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

namespace refprof {

/// Runs tasks in order on one other thread, which lasts: a new thread for each would often start on
/// the caller's core, and wait there. No task runs after one has failed.
template <typename Result>
class Worker {
 public:
  template <typename Task>
  void post(Task task) {
    std::packaged_task<Result()> guarded([this, task = std::move(task)]() mutable {
      if (has_failed_) return Result();
      has_failed_ = true;
      Result result = task();
      has_failed_ = false;
      return result;
    });
    results_.push_back(guarded.get_future());
    const std::lock_guard guard(mutex_);
    tasks_.push_back(std::move(guarded));
    has_task_.notify_one();
  }

  /// The tasks whose results were not taken.
  size_t pending() const { return results_.size(); }

  /// Waits for the earliest of them, and returns its result or throws its exception.
  Result take() {
    std::future<Result> result = std::move(results_.front());
    results_.pop_front();
    return result.get();
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_task_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task<Result()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::deque<std::future<Result>> results_;
  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::deque<std::packaged_task<Result()>> tasks_;
  bool has_failed_ = false;
  /// Last, so that it stops first.
  std::jthread thread_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace refprof

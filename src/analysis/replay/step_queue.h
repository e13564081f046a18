// Carries batches of steps from the thread that makes them to readers on all cores.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "analysis/replay/steps.h"

namespace refprof {

/// Gets every batch of a pass in order, one at a time, but on any thread and beside other readers.
using StepReader = std::function<void(const Batch&)>;

/// Readers go at their own pace, within a few batches. The maker reads too while the queue is full.
class StepQueue {
 public:
  explicit StepQueue(std::span<const StepReader> readers);

  /// Where the next batch goes. The steps just before it are the last ones of the batch before.
  std::span<Step> room() { return room_of(pushed_); }
  /// Hands over the first `count` steps of the room. Only the last batch may be short.
  void push(size_t count, size_t use_count);
  /// Waits until all is read. This and `push` pass on a reader's exception.
  void finish();

 private:
  static constexpr size_t kBatches = 4;
  static constexpr size_t kBatchSteps = 1 << 15;
  static constexpr size_t kLookBack = Step::kMaxProducerDistance + 1;

  struct Reader {
    const StepReader* read;
    uint64_t next_batch = 0;
    bool is_busy = false;
  };

  std::span<Step> room_of(uint64_t batch) {
    return {&steps_[kLookBack + batch % kBatches * (kLookBack + kBatchSteps)], kBatchSteps};
  }
  /// The idle reader that is furthest behind, or null if none has work.
  Reader* next_reader();
  void run(Reader& reader, std::unique_lock<std::mutex>& lock);
  void work_until_read(uint64_t batches, std::unique_lock<std::mutex>& lock);

  LargeVector<Step> steps_{kBatches * (kLookBack + kBatchSteps)};
  std::array<Batch, kBatches> batches_{};
  uint64_t pushed_ = 0;
  std::vector<Reader> readers_;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// Last, so that they stop first.
  std::vector<std::jthread> threads_;
};

}  // namespace refprof

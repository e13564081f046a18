// Shares out the readers' work among the maker's thread and one more for each other core.
#include "analysis/replay/step_queue.h"

namespace refprof {

StepQueue::StepQueue(std::span<const StepReader> readers) {
  for (const StepReader& reader : readers) readers_.push_back({&reader});
  const size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  while (threads_.size() < std::min(readers.size(), cores - 1)) {
    threads_.emplace_back([this](const std::stop_token& stop) {
      std::unique_lock lock(mutex_);
      while (changed_.wait(lock, stop, [&] { return next_reader() != nullptr; })) {
        run(*next_reader(), lock);
      }
    });
  }
}

void StepQueue::push(size_t count, size_t use_count) {
  std::unique_lock lock(mutex_);
  const std::span<const Step> steps = room();
  batches_[pushed_++ % kBatches] = {steps.first(count), use_count};
  changed_.notify_all();
  if (pushed_ >= kBatches) work_until_read(pushed_ + 1 - kBatches, lock);
  lock.unlock();
  std::ranges::copy(steps.last(kLookBack), room().data() - kLookBack);
}

void StepQueue::finish() {
  std::unique_lock lock(mutex_);
  work_until_read(pushed_, lock);
}

StepQueue::Reader* StepQueue::next_reader() {
  Reader* next = nullptr;
  for (Reader& reader : readers_) {
    if (error_ || reader.is_busy || reader.next_batch == pushed_) continue;
    if (next == nullptr || reader.next_batch < next->next_batch) next = &reader;
  }
  return next;
}

void StepQueue::run(Reader& reader, std::unique_lock<std::mutex>& lock) {
  reader.is_busy = true;
  lock.unlock();
  std::exception_ptr error;
  try {
    (*reader.read)(batches_[reader.next_batch % kBatches]);
  } catch (const std::exception&) {
    error = std::current_exception();
  }
  lock.lock();
  if (!error_) error_ = error;
  reader.is_busy = false;
  ++reader.next_batch;
  changed_.notify_all();
}

void StepQueue::work_until_read(uint64_t batches, std::unique_lock<std::mutex>& lock) {
  const auto is_behind = [&](const Reader& reader) { return reader.next_batch < batches; };
  while (!error_ && std::ranges::any_of(readers_, is_behind)) {
    if (Reader* reader = next_reader()) {
      run(*reader, lock);
    } else {
      changed_.wait(lock);
    }
  }
  if (error_) std::rethrow_exception(error_);
}

}  // namespace refprof

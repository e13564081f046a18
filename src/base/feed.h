// Hands the items of a run's threads, in order and in large blocks, to a consumer on another core.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/worker.h"

namespace refprof {

template <typename Item>
class Feed {
 public:
  /// An empty span means a gap in that thread's sequence.
  using Consumer = std::function<void(uint32_t thread, std::span<const Item> items)>;

  /// `measure` is called on the consumer's thread, after each block.
  explicit Feed(
      Consumer consumer, std::function<uint64_t()> measure = [] { return 0; })
      : consumer_(std::move(consumer)), measure_(std::move(measure)) {}

  void add(uint32_t thread, std::span<const Item> items) {
    std::vector<Item>& held = filling_.items;
    std::vector<Part>& parts = filling_.parts;
    held.insert(held.end(), items.begin(), items.end());
    if (thread >= gaps_of_thread_.size()) gaps_of_thread_.resize(thread + 1);
    const bool follows_gap = std::exchange(gaps_of_thread_[thread], gaps_) != gaps_;
    if (parts.empty() || parts.back().thread != thread || follows_gap) {
      parts.push_back({thread, follows_gap});
    }
    parts.back().end = held.size();
  }
  void add_gap() { ++gaps_; }

  /// Sends all that was added as one block, and waits until at most `lag` blocks are unfinished.
  /// Returns what `measure` gave after the last block waited for, if any. Rethrows the exceptions
  /// of the consumer.
  std::optional<uint64_t> hand_over(size_t lag) {
    worker_.post([this, block = std::exchange(filling_, {})]() mutable {
      consume(block);
      block.measure = measure_();
      return std::move(block);
    });
    std::optional<uint64_t> measured;
    while (worker_.pending() > lag) {
      // The finished block is reused, with its memory.
      filling_ = worker_.take();
      filling_.items.clear();
      filling_.parts.clear();
      measured = filling_.measure;
    }
    return measured;
  }

 private:
  /// A stretch of one thread's items. It starts at the end of the previous part.
  struct Part {
    uint32_t thread;
    bool follows_gap;
    size_t end;
  };
  struct Block {
    std::vector<Item> items;
    std::vector<Part> parts;
    uint64_t measure = 0;
  };

  void consume(const Block& block) const {
    // A batch of this size stays in the first-level cache during the consumer's loops over it.
    constexpr size_t kBatchItems = 16384 / sizeof(Item);
    size_t start = 0;
    for (const Part& part : block.parts) {
      if (part.follows_gap) consumer_(part.thread, {});
      while (start < part.end) {
        const size_t count = std::min(kBatchItems, part.end - start);
        consumer_(part.thread, std::span(block.items).subspan(start, count));
        start += count;
      }
    }
  }

  Consumer consumer_;
  std::function<uint64_t()> measure_;
  uint64_t gaps_ = 0;
  /// The number of gaps at each thread's latest item.
  std::vector<uint64_t> gaps_of_thread_;
  Block filling_;
  /// Last, because destroying it waits for the consumer.
  Worker<Block> worker_;
};

}  // namespace refprof

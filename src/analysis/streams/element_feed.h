#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/worker.h"
#include "program/objects/reference.h"

namespace refprof {

/// Hands elements, in order, to a consumer on another core.
class ElementFeed {
 public:
  /// An empty span means a gap in that thread's sequence.
  using Consumer = std::function<void(uint32_t thread, std::span<const Element> elements)>;

  /// `measure` is called on the consumer's thread, after each block.
  ElementFeed(Consumer consumer, std::function<uint64_t()> measure)
      : consumer_(std::move(consumer)), measure_(std::move(measure)) {}

  void add(uint32_t thread, std::span<const Element> elements);
  void add_gap() { ++gaps_; }
  /// Makes a block of all that was added, and waits until the consumer lags by at most `lag`
  /// blocks. Returns the measure of the last block that it waited for, if any. The consumer's
  /// exceptions surface here.
  std::optional<uint64_t> hand_over(size_t lag);

 private:
  /// Elements of one thread, from the end of the part before.
  struct Part {
    uint32_t thread;
    bool follows_gap;
    size_t end;
  };
  struct Block {
    std::vector<Element> elements;
    std::vector<Part> parts;
    uint64_t measure = 0;
  };

  void consume(const Block& block) const;

  Consumer consumer_;
  std::function<uint64_t()> measure_;
  uint64_t gaps_ = 0;
  /// The number of gaps at each thread's latest element.
  std::vector<uint64_t> gaps_of_thread_;
  Block filling_;
  /// Last, because destroying it waits for the consumer.
  Worker<Block> worker_;
};

}  // namespace refprof

#include "analysis/streams/element_feed.h"

#include <algorithm>

namespace refprof {

namespace {

/// The consumer's loops over this many stay in the first-level cache.
constexpr size_t kBatchElements = 2048;

}  // namespace

void ElementFeed::add(uint32_t thread, std::span<const Element> elements) {
  std::vector<Element>& held = filling_.elements;
  std::vector<Part>& parts = filling_.parts;
  held.insert(held.end(), elements.begin(), elements.end());
  if (thread >= gaps_of_thread_.size()) gaps_of_thread_.resize(thread + 1);
  const bool follows_gap = std::exchange(gaps_of_thread_[thread], gaps_) != gaps_;
  if (parts.empty() || parts.back().thread != thread || follows_gap)
    parts.push_back({thread, follows_gap});
  parts.back().end = held.size();
}

std::optional<uint64_t> ElementFeed::hand_over(size_t lag) {
  worker_.post([this, block = std::exchange(filling_, {})]() mutable {
    consume(block);
    block.measure = measure_();
    return std::move(block);
  });
  std::optional<uint64_t> measured;
  while (worker_.pending() > lag) {
    // Its memory serves again.
    filling_ = worker_.take();
    filling_.elements.clear();
    filling_.parts.clear();
    measured = filling_.measure;
  }
  return measured;
}

void ElementFeed::consume(const Block& block) const {
  size_t start = 0;
  for (const Part& part : block.parts) {
    if (part.follows_gap) consumer_(part.thread, {});
    while (start < part.end) {
      const size_t count = std::min(kBatchElements, part.end - start);
      consumer_(part.thread, std::span(block.elements).subspan(start, count));
      start += count;
    }
  }
}

}  // namespace refprof

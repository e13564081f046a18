// Where a replay of random allocations puts the blocks.

#include "analysis/replay/pooled_heap.h"

#include <gtest/gtest.h>

#include <map>

#include "support/properties.h"

namespace refprof {
namespace {

HeapHistory pick_history() {
  HeapHistory history;
  std::vector<BlockId> live;
  for (const uint32_t choice : pick_many(1500)) {
    if (choice % 3 == 0 && !live.empty()) {
      std::swap(live[choice % live.size()], live.back());
      history.events.push_back(live.back());
      live.pop_back();
    } else {
      history.events.push_back(live.emplace_back(next_id<BlockId>(history.blocks)));
      history.blocks.push_back({.size_bytes = choice});
    }
  }
  return history;
}

TEST(PooledHeap, MovesTheSmallBlocksThatAreAskedForAndNoTwoLiveOnesOverlap) {
  EXPECT_TRUE(rc::check([] {
    const HeapHistory history = pick_history();
    const auto size_of = [&](BlockId block) { return history.blocks[block].size_bytes; };
    const PooledHeap heap(history, history.events, [&](BlockId block) {
      PoolRequest request{block % 2, size_of(block)};
      if (block % 3 == 0) request.owner = BlockHint(block % 4);
      if (block % 3 == 1) request.owner = BlockHint(static_cast<BlockId>(block / 2), 0);
      return block % 5 != 0 ? std::optional(request) : std::nullopt;
    });
    std::map<uint64_t, BlockId> live;
    for (const BlockId block : history.events) {
      const uint64_t start = heap.start_of(block);
      const bool is_small = size_of(block) > 0 && size_of(block) <= pools::kMaxPooledBytes;
      RC_ASSERT((start != 0) == (block % 5 != 0 && is_small));
      if (start == 0) continue;
      const auto [at, is_new] = live.emplace(start, block);
      RC_ASSERT(at->second == block);
      const auto next = std::next(at);
      if (next != live.end()) RC_ASSERT(start + size_of(block) <= next->first);
      if (at != live.begin()) {
        RC_ASSERT(std::prev(at)->first + size_of(std::prev(at)->second) <= start);
      }
      if (!is_new) live.erase(at);
    }
  }));
}

TEST(PooledHeap, KeepsSmallOwnersInFewChunksIfWasteIsUnbounded) {
  constexpr uint32_t kOwners = 100;
  constexpr uint64_t kBytes = 96;
  HeapHistory history;
  for (uint32_t count = 0; count < 60 * kOwners; ++count) {
    history.events.push_back(next_id<BlockId>(history.blocks));
    history.blocks.push_back({.size_bytes = kBytes});
  }
  const PooledHeap heap(
      history, history.events,
      [](BlockId block) {
        return PoolRequest{0, kBytes, BlockHint(block % kOwners)};
      },
      Waste::unbounded);
  uint32_t jumps = 0;
  for (const BlockId block : std::span(history.events).subspan(kOwners)) {
    const auto before = static_cast<BlockId>(block - kOwners);
    jumps += heap.start_of(block) != heap.start_of(before) + kBytes ? 1 : 0;
  }
  // Chunks for 4, 8, 16 and 32 blocks hold all 60.
  EXPECT_LE(jumps, 3 * kOwners);
}

}  // namespace
}  // namespace refprof

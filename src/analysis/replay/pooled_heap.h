// Replays a run's allocations through the pool allocator that `refprof run` uses, so that every
// prediction rests on the addresses and the waste that pools really give.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "program/objects/heap_history.h"

namespace refprof {

/// Above the addresses of a program: a replay puts the data that it moves from here on.
inline constexpr uint64_t kMovedHeap = uint64_t{1} << 47;

/// What a block is allocated as.
struct PoolRequest {
  uint32_t pool = 0;
  uint64_t size_bytes = 0;
  /// Blocks whose owners are equal, or point into each other's chunks, are kept together.
  std::optional<BlockHint> owner;
  /// See ThreadPools::allocate_near.
  bool has_small_owners = false;
};

/// `bounded`: once much is wasted, small owners share chunks, as in `refprof run`. `unbounded`:
/// they never do and chunks double in size, as in pools that a programmer writes.
enum class Waste : uint8_t { bounded, unbounded };

class PooledHeap {
 public:
  /// `request_for` gives nothing for a block that stays with the program's allocator, and so does
  /// one that is too large for pools. `events` are some of the history's, in any order that keeps
  /// a block's allocation before its end.
  PooledHeap(const HeapHistory& history, std::span<const BlockId> events,
             const std::function<std::optional<PoolRequest>(BlockId)>& request_for,
             Waste waste = Waste::bounded);

  /// 0 if the block has not moved.
  uint64_t start_of(BlockId block) const {
    const uint64_t granule = granules_[block];
    return granule == 0 ? 0 : kMovedHeap + granule * pools::kPoolAlignment;
  }
  void load_ahead(BlockId block) const { load_early(&granules_[block]); }
  uint64_t pooled_blocks() const { return pooled_blocks_; }
  uint64_t owned_blocks() const { return owned_blocks_; }
  /// The pools' peak plus that of the other blocks, as neither allocator can use the other's room.
  uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  LargeVector<uint32_t> granules_;
  uint64_t pooled_blocks_ = 0;
  uint64_t owned_blocks_ = 0;
  uint64_t peak_bytes_ = 0;
};

/// An index into pools::kHintNames, or nothing for a pool without owners.
using OwnerHint = std::optional<uint8_t>;

/// The requests that a plan makes: each block's own size, and a hint's value as its owner.
class PlannedRequests {
 public:
  /// Only the hints in `used` may be asked for.
  PlannedRequests(const HeapHistory& history, std::span<const OwnerHint> used);

  PoolRequest of(BlockId block, uint32_t pool, OwnerHint hint, bool has_small_owners) const;

 private:
  const HeapHistory& history_;
  std::array<LargeVector<BlockHint>, pools::kHintNames.size()> hints_;
};

}  // namespace refprof

// Opens a private pool heap, makes the run's calls in it, and notes where each block went.
#include "analysis/replay/pooled_heap.h"

#include <absl/cleanup/cleanup.h>

#include "base/error.h"
#include "base/numbers.h"
#include "pools/core/pool_heap.h"

namespace refprof {

namespace {

/// As glibc counts it, with its header.
uint64_t native_bytes(uint64_t size_bytes) {
  return std::max<uint64_t>(32, round_up(size_bytes + 8, 16));
}

/// The waste that pools may start with. The usual amount would hide all waste in a small training
/// run, so it is scaled to the run: a byte for each allocation, and at least 64 KiB.
size_t allowance_for(const HeapHistory& history) {
  return std::clamp<size_t>(history.blocks.size(), 64 << 10, pools::ThreadPools::kAllowanceBytes);
}

}  // namespace

PooledHeap::PooledHeap(const HeapHistory& history, std::span<const BlockId> events,
                       const std::function<std::optional<PoolRequest>(BlockId)>& request_for,
                       Waste waste)
    : granules_(history.blocks.size()) {
  pools::PoolHeap heap;
  const absl::Cleanup close = [&] { heap.close(); };
  pools::ThreadPools* thread = heap.open(pools::kMaxArenaBytes) ? heap.attach_thread() : nullptr;
  if (thread == nullptr) fail("there is no memory to replay the pools");
  if (waste == Waste::unbounded) {
    thread->lift_bounds();
  } else {
    thread->set_allowance(allowance_for(history));
  }
  char* const arena = heap.start();
  const auto pooled = [&](BlockId block) {
    return arena + granules_[block] * pools::kPoolAlignment;
  };
  const auto value_of = [&](BlockHint hint) {
    return granules_[hint.block()] == 0
               ? hint.key()
               : reinterpret_cast<uint64_t>(pooled(hint.block()) + hint.offset());
  };

  std::vector<bool> is_allocated(history.blocks.size());
  uint64_t native_now = 0;
  uint64_t native_peak = 0;
  for (const BlockId block : events) {
    if (is_allocated[block]) {
      if (granules_[block] != 0) {
        heap.free(thread, pooled(block));
      } else {
        native_now -= native_bytes(history.blocks[block].size_bytes);
      }
      continue;
    }
    is_allocated[block] = true;
    const auto [pool, size_bytes, owner, has_small_owners] =
        request_for(block).value_or(PoolRequest());
    if (size_bytes == 0 || size_bytes > pools::kMaxPooledBytes) {
      native_now += native_bytes(history.blocks[block].size_bytes);
      native_peak = std::max(native_peak, native_now);
      continue;
    }
    auto* start = static_cast<char*>(
        !owner             ? thread->allocate(pool, size_bytes)
        : has_small_owners ? thread->allocate_near(pool, value_of(*owner), size_bytes)
                           : thread->allocate_for(pool, value_of(*owner), size_bytes));
    if (start == nullptr) fail("there is no memory for the run's pools, or they need over 64 GiB");
    granules_[block] = static_cast<uint32_t>((start - arena) / pools::kPoolAlignment);
    ++pooled_blocks_;
    owned_blocks_ += owner ? 1 : 0;
  }
  peak_bytes_ = native_peak + heap.peak_bytes();
}

PlannedRequests::PlannedRequests(const HeapHistory& history, std::span<const OwnerHint> used)
    : history_(history) {
  for (const OwnerHint hint : used) {
    if (hint && hints_[*hint].empty()) hints_[*hint] = history.read_hints(*hint);
  }
}

PoolRequest PlannedRequests::of(BlockId block, uint32_t pool, OwnerHint hint,
                                bool has_small_owners) const {
  PoolRequest request{pool, history_.blocks[block].size_bytes, {}, has_small_owners};
  if (hint && block < hints_[*hint].size()) request.owner = hints_[*hint][block];
  return request;
}

}  // namespace refprof

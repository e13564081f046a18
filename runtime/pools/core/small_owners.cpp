// Places the blocks of owners that are too small for chunks. Each takes a run of a few lines in the
// pool's common chunks, which has no header, and leaves the rest of the run for its next blocks.
#include <algorithm>

#include "pools/core/thread_pools.h"

namespace refprof::pools {
namespace {

constexpr uint32_t kLeastRunGranules = 128 / kPoolAlignment;
constexpr uint32_t kBlocksInRun = 4;
/// While a pool wastes more, no room is left after a block.
constexpr uint64_t kLeaveRoomUpToOneIn = 4;
constexpr uint64_t kGranulesForSlot = 4;
constexpr uint64_t kFreeSlots = 1 << 15;

}  // namespace

void* ThreadPools::allocate_near(uint32_t pool_index, uint64_t hint, size_t bytes) {
  if (!enter()) catch_up();
  Pool& pool = pools_[pool_index];
  const uint32_t granules = granules_for(bytes);
  const uint32_t run = std::clamp(std::bit_ceil(kBlocksInRun * granules), kLeastRunGranules,
                                  BlockMarks::kWordGranules);
  Granule* latest = nullptr;
  if (chunk_around(pool_index, hint) == nullptr) {
    latest = &latest_blocks_.of(
        pool_index, hint, kFreeSlots + chunks_.held_bytes() / kPoolAlignment / kGranulesForSlot);
    hint = *latest != 0 ? arena_->address_of(*latest) : 0;
  }
  if (void* block = place_in_run(pool_index, hint, run, granules)) return leave(block);

  if (!fits(pool.common, granules)) catch_up();
  void* const block = place_in_common(pool_index, granules);
  if (block == nullptr) return leave();
  if (latest != nullptr) *latest = arena_->granule_at(reinterpret_cast<uint64_t>(block));
  if (!wastes_more_than(pool, kLeaveRoomUpToOneIn)) {
    pool.common.cursor = std::min((pool.common.cursor + run - 1) / run * run, pool.common.limit);
  }
  return leave(block);
}

void* ThreadPools::place_in_run(uint32_t pool, uint64_t near, uint32_t run, uint32_t granules) {
  const Owner& common = pools_[pool].common;
  Chunk* const chunk = chunk_around(pool, near);
  if (chunk == nullptr || chunk->owner != &common || chunk->granules() < run) return nullptr;
  const Granule start = arena_->granule_at(near) / run * run;
  const Granule first = arena_->marks().end_of_last_block(start, run);
  if (first == start || first + granules > start + run) return nullptr;
  // The gap that is being filled is not to be touched.
  if (chunk == common.current && first <= common.limit && first + granules > common.cursor)
    return nullptr;
  chunk->used = static_cast<uint16_t>(chunk->used + granules);
  pools_[pool].used_granules += granules;
  arena_->marks().add(first, granules);
  return reinterpret_cast<void*>(arena_->address_of(first));
}

}  // namespace refprof::pools

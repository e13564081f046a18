// The slow paths: finds room for a block, adds and drops chunks and owners, and bounds waste.
#include "pools/core/thread_pools.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "pools/core/pool_heap.h"

namespace refprof::pools {

namespace {

constexpr uint32_t kHeaderGranules = sizeof(Chunk) / kPoolAlignment;
constexpr uint32_t kOwnerGranules = sizeof(Owner) / kPoolAlignment;
constexpr uint32_t kLineGranules = 64 / kPoolAlignment;
constexpr uint32_t kLeastBlocksInChunk = 4;
constexpr uint32_t kFirstCommonChunkGranules = 2048 / kPoolAlignment;
/// An owner without blocks keeps a chunk up to this size, as a queue that runs empty soon refills.
constexpr uint32_t kKeptChunkGranules = 2048 / kPoolAlignment;
constexpr uint64_t kShareAboveOneIn = 10;
/// An owner that has filled this much wastes little of what it holds, and gains most from a chunk.
constexpr uint32_t kLargeOwnerGranules = 2048 / kPoolAlignment;
constexpr uint32_t kGrowthOneIn = 8;
constexpr uint64_t kLendAboveOneIn = 4;
constexpr int kOwnersSweptAtOnce = 2;
constexpr int kSweepsToLend = 64;
constexpr uint64_t kIdleAllowanceGranules = 16384 / kPoolAlignment;

}  // namespace

bool ThreadPools::wastes_more_than(const Pool& pool, uint64_t one_in) const {
  // The allowance is for new owners, which idle pools do not get.
  const uint64_t allowance = is_idle_ ? kIdleAllowanceGranules : allowance_granules_;
  return pool.held_granules > pool.used_granules + pool.used_granules / one_in + allowance;
}

void ThreadPools::abort_on_bad_free() {
  std::fputs("refprof: the program freed a block twice, or one that it never allocated\n", stderr);
  std::abort();
}

void ThreadPools::catch_up() {
  heap_->wake(*this);
  is_overdue_.store(false, std::memory_order_relaxed);
  release_waiting_blocks();
}

void* ThreadPools::allocate_slowly(uint32_t pool, uint32_t granules) {
  catch_up();
  return leave(place_in_common(pool, granules));
}

void* ThreadPools::allocate_slowly_for(uint32_t pool, uint64_t hint, uint32_t granules) {
  catch_up();
  return leave(place_with_owner(pool, hint, granules));
}

void* ThreadPools::place_in_common(uint32_t pool, uint32_t granules) {
  Owner& common = pools_[pool].common;
  common.pool = pool;
  if (find_room(common, granules)) return place(common, granules);
  if (void* block = heap_->borrow(pool, granules, pools_[pool].last_refusal)) return block;
  return add_chunk(common, granules) ? place(common, granules) : nullptr;
}

void* ThreadPools::place_with_owner(uint32_t pool_index, uint64_t hint, uint32_t granules) {
  Pool& pool = pools_[pool_index];
  Owner* owner = find_owner(pool_index, hint);
  if (owner != nullptr && find_room(*owner, granules)) return place(*owner, granules);
  if (wastes_more_than(pool, kShareAboveOneIn)) {
    if (Owner* lender = sweep_owners(pool, granules)) return place(*lender, granules);
    owner = find_owner(pool_index, hint);
    const bool is_large = owner != nullptr && owner->held_granules >= kLargeOwnerGranules;
    if (wastes_more_than(pool, is_large ? kLendAboveOneIn : kShareAboveOneIn)) {
      return place_in_common(pool_index, granules);
    }
  }
  if (void* block = heap_->borrow(pool_index, granules, pool.last_refusal)) return block;
  if (owner == nullptr) owner = add_owner(pool_index, hint);
  if (owner == nullptr) return nullptr;
  if (add_chunk(*owner, granules)) return place(*owner, granules);
  drop_if_unused(*owner);
  return nullptr;
}

void* ThreadPools::lend(uint32_t pool_index, uint32_t granules) {
  Pool& pool = pools_[pool_index];
  const bool has_gaps = wastes_more_than(pool, kLendAboveOneIn);
  const bool has_stock = chunks_.returned_bytes() > kIdleAllowanceGranules * kPoolAlignment +
                                                        chunks_.held_bytes() / kLendAboveOneIn;
  if (!has_gaps && !has_stock) return nullptr;
  Owner& common = pool.common;
  common.pool = pool_index;
  if (find_room(common, granules)) return place(common, granules);
  for (int sweep = 0; has_gaps && sweep < kSweepsToLend; ++sweep) {
    if (Owner* lender = sweep_owners(pool, granules)) return place(*lender, granules);
  }
  const int bits = has_stock ? chunks_.largest_bits_in_stock() : 0;
  if ((1U << bits) / kPoolAlignment < kLineGranules + granules) return nullptr;
  return add_chunk_of_size(common, granules, bits) ? place(common, granules) : nullptr;
}

Owner* ThreadPools::sweep_owners(Pool& pool, uint32_t granules) {
  for (int swept = 0; swept < kOwnersSweptAtOnce && pool.owners.front() != nullptr; ++swept) {
    Owner& owner = *pool.owners.front();
    if (owner.current != nullptr && owner.current->used == 0) {
      drop(*owner.current);
    } else if (wastes_more_than(pool, kLendAboveOneIn) && find_room(owner, granules)) {
      return &owner;
    } else {
      pool.owners.rotate();
    }
  }
  return nullptr;
}

Owner* ThreadPools::add_owner(uint32_t pool, uint64_t key) {
  void* memory = chunks_.take(*arena_, this, kOwnerBits);
  if (memory == nullptr) return nullptr;
  auto* owner = new (memory) Owner{.key = key, .pool = pool};
  owners_.add(*owner);
  pools_[pool].owners.push_back(owner);
  pools_[pool].held_granules += kOwnerGranules;
  return owner;
}

bool ThreadPools::find_room(Owner& owner, uint32_t granules) {
  const BlockMarks& marks = arena_->marks();
  while (!fits(owner, granules)) {
    if (Chunk* chunk = owner.current) {
      const Granule end = arena_->granule_at(reinterpret_cast<uint64_t>(chunk)) + chunk->granules();
      if (owner.limit < end) {
        // The gap may have grown at its end.
        const Granule gap = marks.next_gap(owner.limit, end);
        if (gap != owner.limit) owner.cursor = gap;
        owner.limit = marks.next_block(gap, end);
        continue;
      }
      // An empty chunk must not wait for a free that never comes.
      if (chunk->used == 0 && owner.roomy.front() != nullptr) {
        drop(*chunk);
        continue;
      }
      if (chunk->used == 0) return false;
      owner.current = nullptr;
      owner.cursor = owner.limit;
      chunk->state = Chunk::State::full;
      if (chunk->is_worth_searching()) list_as_roomy(*chunk);
    }
    Chunk* roomy = owner.roomy.front();
    if (roomy == nullptr) return false;
    unlist_as_roomy(*roomy);
    make_current(*roomy);
  }
  return true;
}

bool ThreadPools::add_chunk(Owner& owner, uint32_t granules) {
  Pool& pool = pools_[owner.pool];
  const uint32_t least = std::max(std::bit_ceil(kHeaderGranules + kLeastBlocksInChunk * granules),
                                  &owner == &pool.common ? kFirstCommonChunkGranules : 0);
  const uint64_t held = owner.held_granules;
  const auto size = static_cast<uint32_t>(
      std::clamp<uint64_t>(std::bit_floor(doubles_chunks_ ? 2 * held : held / kGrowthOneIn), least,
                           kSlabBytes / kPoolAlignment));
  if (!add_chunk_of_size(owner, granules, std::countr_zero(size * kPoolAlignment))) return false;
  heap_->notice_growth();
  return true;
}

bool ThreadPools::add_chunk_of_size(Owner& owner, uint32_t granules, int bits) {
  const uint32_t size = (1U << bits) / kPoolAlignment;
  void* memory = chunks_.take(*arena_, this, bits);
  if (memory == nullptr) return false;
  owner.held_granules += size;
  pools_[owner.pool].held_granules += size;
  if (owner.current != nullptr) drop(*owner.current);
  make_current(*new (memory) Chunk{.owner = &owner,
                                   .pool = static_cast<uint16_t>(owner.pool),
                                   .bits = static_cast<uint8_t>(bits)});
  owner.limit += size - kHeaderGranules;
  if (granules % kLineGranules == 0) owner.cursor += kLineGranules - kHeaderGranules;
  return true;
}

void ThreadPools::make_current(Chunk& chunk) {
  Owner& owner = *chunk.owner;
  chunk.state = Chunk::State::current;
  chunk.freed = 0;
  owner.current = &chunk;
  owner.cursor = owner.limit =
      arena_->granule_at(reinterpret_cast<uint64_t>(&chunk)) + kHeaderGranules;
}

void ThreadPools::list_as_roomy(Chunk& chunk) {
  chunk.state = Chunk::State::roomy;
  chunk.owner->roomy.push_back(&chunk);
  roomy_granules_.store(roomy_granules_ + chunk.granules(), std::memory_order_relaxed);
}

void ThreadPools::unlist_as_roomy(Chunk& chunk) {
  chunk.owner->roomy.remove(&chunk);
  roomy_granules_.store(roomy_granules_ - chunk.granules(), std::memory_order_relaxed);
}

bool ThreadPools::has_much_room() const {
  return roomy_granules_ + chunks_.returned_bytes() / kPoolAlignment > kIdleAllowanceGranules;
}

void ThreadPools::care_for(Chunk& chunk) {
  chunk.used == 0 ? on_empty(chunk) : list_as_roomy(chunk);
}

void ThreadPools::care_for_and_leave(Chunk& chunk) {
  care_for(chunk);
  leave();
}

void ThreadPools::on_empty(Chunk& chunk) {
  const Pool& pool = pools_[chunk.pool];
  const bool is_kept = chunk.state == Chunk::State::current && !is_idle_ &&
                       (chunk.owner == &pool.common || (chunk.granules() <= kKeptChunkGranules &&
                                                        !wastes_more_than(pool, kShareAboveOneIn)));
  if (!is_kept) return drop(chunk);
  make_current(chunk);
  chunk.owner->limit += chunk.granules() - kHeaderGranules;
}

void ThreadPools::drop(Chunk& chunk) {
  if (chunk.state == Chunk::State::roomy) unlist_as_roomy(chunk);
  Owner& owner = *std::exchange(chunk.owner, nullptr);
  if (chunk.state == Chunk::State::current) {
    owner.current = nullptr;
    owner.cursor = owner.limit;
  }
  owner.held_granules -= chunk.granules();
  pools_[owner.pool].held_granules -= chunk.granules();
  chunks_.give_back(*arena_, &chunk);
  drop_if_unused(owner);
}

void ThreadPools::drop_if_unused(Owner& owner) {
  Pool& pool = pools_[owner.pool];
  if (owner.held_granules != 0 || &owner == &pool.common) return;
  owners_.remove(owner);
  pool.owners.remove(&owner);
  pool.held_granules -= kOwnerGranules;
  chunks_.give_back(*arena_, &owner);
}

uint32_t ThreadPools::add_waiting_block(Granule block, uint32_t granules) {
  WaitingBlocks before = waiting_.load(std::memory_order_relaxed);
  do {
    *reinterpret_cast<Granule*>(arena_->address_of(block)) = before.first;
  } while (!waiting_.compare_exchange_weak(before, {block, before.granules + granules}));
  return before.granules;
}

void ThreadPools::release_waiting_blocks() {
  if (!has_waiting_blocks()) return;
  for (Granule block = waiting_.exchange({}).first; block != 0;) {
    const uint64_t address = arena_->address_of(block);
    block = *reinterpret_cast<Granule*>(address);
    release(address, arena_->slab_at(address));
  }
}

}  // namespace refprof::pools

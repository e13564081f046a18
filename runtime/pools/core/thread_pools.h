// Places blocks in pools. The quick paths of allocation and release are inline here.
#pragma once

#include "pools/core/chunk_store.h"
#include "pools/core/latest_blocks.h"
#include "pools/core/owners.h"

namespace refprof::pools {

class PoolHeap;

/// One thread's part of every pool; it needs no locks. An owner fills its chunks in the order of
/// addresses, and its next chunk is an eighth of what it holds.
///
/// Waste is bounded. While a pool holds a tenth more than its blocks need, small owners that lack
/// room share the pool's common chunks; at a quarter more, all do, and fill each other's room.
///
/// It lives in zeroed pages, of which only those of the pools in use are ever touched.
class ThreadPools {
 public:
  /// What any pool may waste, so that its first owners can start.
  static constexpr size_t kAllowanceBytes = 1 << 19;
  void set_allowance(size_t bytes) { allowance_granules_ = bytes / kPoolAlignment; }
  /// Makes these pools like those that a programmer writes: any waste is allowed, and each of an
  /// owner's chunks is twice as large as the one before.
  void lift_bounds() {
    set_allowance(kMaxArenaBytes);
    doubles_chunks_ = true;
  }

  /// The allocating functions take 1 to kMaxPooledBytes, and return null if the arena is full.
  void* allocate(uint32_t pool, size_t bytes) {
    Owner& common = pools_[pool].common;
    const uint32_t granules = granules_for(bytes);
    if (!enter() || !fits(common, granules)) return allocate_slowly(pool, granules);
    return leave(place(common, granules));
  }
  /// If the hint points into a chunk that an owner has in this pool, the new block joins that
  /// owner. Otherwise the hint's value, typically a container's address, selects the owner.
  void* allocate_for(uint32_t pool, uint64_t hint, size_t bytes) {
    Owner* owner = enter() ? find_owner(pool, hint) : nullptr;
    const uint32_t granules = granules_for(bytes);
    if (owner == nullptr || !fits(*owner, granules))
      return allocate_slowly_for(pool, hint, granules);
    return leave(place(*owner, granules));
  }

  /// The same for owners that are many and small. The block joins the one that the hint points
  /// into, or else the latest that had this hint, if there is room nearby.
  void* allocate_near(uint32_t pool, uint64_t hint, size_t bytes);

 private:
  friend class PoolHeap;
  friend class Ring<ThreadPools>;

  struct Pool {
    /// Takes the allocations that have no owner of their own.
    Owner common;
    Ring<Owner> owners;
    uint64_t used_granules;
    uint64_t held_granules;
    /// See PoolHeap::borrow.
    uint64_t last_refusal;
  };

  /// Blocks that other threads have freed, linked through their first words.
  struct alignas(8) WaitingBlocks {
    /// 0 if there are none.
    Granule first;
    uint32_t granules;
  };

  static constexpr int kOwnerBits = 6;
  static_assert(sizeof(Owner) == 1 << kOwnerBits);

  static uint32_t granules_for(size_t bytes) {
    return static_cast<uint32_t>((bytes + kPoolAlignment - 1) / kPoolAlignment);
  }
  static bool fits(const Owner& owner, uint32_t granules) {
    return owner.limit - owner.cursor >= granules;
  }
  static Chunk& chunk_at(uint64_t address, const Slab& slab) {
    return *reinterpret_cast<Chunk*>(address >> slab.chunk_bits << slab.chunk_bits);
  }

  /// The thread does all its work between these two. If `enter` fails, the pools may be idle, and
  /// it must wake them first. They need no fence, as PoolHeap::make_sleepers_idle pays for both
  /// sides.
  bool enter() {
    is_busy_.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return !is_idle_.load(std::memory_order_acquire);
  }
  void* leave(void* result = nullptr) {
    is_busy_.store(false, std::memory_order_release);
    return result;
  }

  void* place(Owner& owner, uint32_t granules) {
    const Granule first = std::exchange(owner.cursor, owner.cursor + granules);
    owner.current->used = static_cast<uint16_t>(owner.current->used + granules);
    pools_[owner.pool].used_granules += granules;
    arena_->marks().add(first, granules);
    return reinterpret_cast<void*>(arena_->address_of(first));
  }

  /// The pool's chunk that a hint points into, or null. The hint is never followed: only a header
  /// that this thread wrote is read.
  Chunk* chunk_around(uint32_t pool, uint64_t hint) {
    if (!arena_->spans(hint)) return nullptr;
    const Slab& slab = arena_->slab_at(hint);
    if (slab.user.load(std::memory_order_relaxed) != this || slab.chunk_bits == kOwnerBits ||
        hint % kSlabBytes >> slab.chunk_bits >= slab.carved) {
      return nullptr;
    }
    Chunk& chunk = chunk_at(hint, slab);
    return chunk.pool == pool && chunk.owner != nullptr ? &chunk : nullptr;
  }
  Owner* find_owner(uint32_t pool, uint64_t hint) {
    const Chunk* chunk = chunk_around(pool, hint);
    return chunk != nullptr && chunk->owner != &pools_[pool].common ? chunk->owner
                                                                    : owners_.find(pool, hint);
  }

  /// Returns the block's chunk if it has become empty or worth searching.
  Chunk* unmark(uint64_t address, const Slab& slab) {
    const Granule first = arena_->granule_at(address);
    const uint32_t granules = arena_->marks().remove(first);
    if (granules == 0) abort_on_bad_free();
    Chunk& chunk = chunk_at(address, slab);
    pools_[chunk.pool].used_granules -= granules;
    chunk.used = static_cast<uint16_t>(chunk.used - granules);
    if (chunk.state == Chunk::State::current && chunk.owner->cursor == first + granules) {
      // A short-lived block leaves no gap, and the next one finds its lines in the cache.
      chunk.owner->cursor = first;
    } else {
      chunk.freed = static_cast<uint16_t>(chunk.freed + granules);
    }
    const bool needs_care =
        chunk.used == 0 || (chunk.state == Chunk::State::full && chunk.is_worth_searching());
    return needs_care ? &chunk : nullptr;
  }
  void care_for(Chunk& chunk);
  void release(uint64_t address, const Slab& slab) {
    if (Chunk* chunk = unmark(address, slab)) care_for(*chunk);
  }
  /// Does `release` and then `leave`, in a form that needs no stack frame.
  void release_and_leave(uint64_t address, const Slab& slab) {
    if (Chunk* chunk = unmark(address, slab)) return care_for_and_leave(*chunk);
    leave();
  }
  void care_for_and_leave(Chunk& chunk);

  bool wastes_more_than(const Pool& pool, uint64_t one_in) const;
  [[noreturn]] static void abort_on_bad_free();
  void* allocate_slowly(uint32_t pool, uint32_t granules);
  void* allocate_slowly_for(uint32_t pool, uint64_t hint, uint32_t granules);
  void* place_in_common(uint32_t pool, uint32_t granules);
  void* place_with_owner(uint32_t pool, uint64_t hint, uint32_t granules);
  void* place_in_run(uint32_t pool, uint64_t near, uint32_t run, uint32_t granules);
  /// For another thread, while these pools are idle: a block in room that they waste, or null.
  void* lend(uint32_t pool, uint32_t granules);
  /// Drops some owners that have no blocks, and may return one that has room to lend.
  Owner* sweep_owners(Pool& pool, uint32_t granules);
  Owner* add_owner(uint32_t pool, uint64_t key);
  /// These three return whether the block fits afterwards.
  bool find_room(Owner& owner, uint32_t granules);
  bool add_chunk(Owner& owner, uint32_t granules);
  bool add_chunk_of_size(Owner& owner, uint32_t granules, int bits);
  void make_current(Chunk& chunk);
  void list_as_roomy(Chunk& chunk);
  void unlist_as_roomy(Chunk& chunk);
  void on_empty(Chunk& chunk);
  void drop(Chunk& chunk);
  void drop_if_unused(Owner& owner);
  /// Any thread may call these three. The first returns how many granules waited before the block.
  uint32_t add_waiting_block(Granule block, uint32_t granules);
  bool has_waiting_blocks() const { return waiting_.load().first != 0; }
  bool has_much_room() const;
  void release_waiting_blocks();
  /// Starts each slow allocation.
  void catch_up();

  Arena* arena_;
  std::atomic<bool> is_busy_;
  /// While it is set, the pools are used only under the heap's lock.
  std::atomic<bool> is_idle_;
  bool doubles_chunks_;
  PoolHeap* heap_;
  uint64_t allowance_granules_;
  /// The size of all chunks that are listed as roomy. Only the pools' user writes it.
  std::atomic<uint64_t> roomy_granules_;
  ChunkStore chunks_;
  OwnerTable owners_;
  LatestBlocks latest_blocks_;

  alignas(64) std::atomic<WaitingBlocks> waiting_;
  /// The thread has made no slow allocation since the heap last looked.
  std::atomic<bool> is_overdue_;
  /// Only PoolHeap uses the remaining members of this cache line.
  bool is_detached_;
  ThreadPools* previous;
  ThreadPools* next;
  ThreadPools* next_detached_;
  ThreadPools* next_made_;

  alignas(64) std::array<Pool, kMaxPools> pools_;
};

}  // namespace refprof::pools

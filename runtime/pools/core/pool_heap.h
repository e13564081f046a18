// The allocator behind the pools, which both the preloaded library and replays use.
#pragma once

#include "pools/core/thread_pools.h"

namespace refprof::pools {

/// The pools of all threads. It needs neither `malloc` nor a constructor that runs, so it can serve
/// a process from its first allocation to its last; `tune` replays a run through one of its own.
///
/// A block that another thread frees waits for the thread that made it. If that thread has ended,
/// or leaves such blocks waiting or freed room unused, its pools become idle: any thread may then
/// use them under the heap's lock, to release the blocks and to fill the room that they leave.
class PoolHeap {
 public:
  /// The heap can then grow to `bytes`, and at most to kMaxArenaBytes.
  bool open(size_t bytes) { return arena_.open(bytes); }
  void populate_slabs() { arena_.populate_slabs(); }
  void use_huge_pages() { arena_.use_huge_pages(); }
  /// Ends all its blocks and threads' pools.
  void close();

  bool contains(const void* block) const {
    return arena_.contains(reinterpret_cast<uint64_t>(block));
  }
  /// A quicker `contains`, which may also be true of memory that the heap has given back.
  bool may_contain(const void* block) const {
    return arena_.spans(reinterpret_cast<uint64_t>(block));
  }

  /// Takes over the pools of a thread that has ended, if there is one. Null without memory.
  ThreadPools* attach_thread();
  void detach_thread(ThreadPools* pools);

  /// `mine` are the calling thread's pools, if it has any.
  void free(ThreadPools* mine, void* block) {
    if (!free_if_own(mine, block)) free_slowly(mine, block);
  }
  /// The quick part of `free`. It takes any block that the heap may contain.
  bool free_if_own(ThreadPools* mine, void* block) {
    const auto address = reinterpret_cast<uint64_t>(block);
    const Slab& slab = arena_.slab_at(address);
    ThreadPools* user = slab.user.load(std::memory_order_relaxed);
    if (user != mine || user == nullptr || !user->enter()) return false;
    user->release_and_leave(address, slab);
    return true;
  }

  size_t usable_size(const void* block) const {
    const Granule first = arena_.granule_at(reinterpret_cast<uint64_t>(block));
    return (arena_.marks().last_of(first) - first + 1) * kPoolAlignment;
  }
  /// An address below that of every block.
  char* start() const { return reinterpret_cast<char*>(arena_.address_of(0)); }
  size_t peak_bytes() const { return arena_.peak_bytes(); }

  /// Releases the blocks that wait for the calling thread, and for those that sleep or have ended.
  void collect(ThreadPools* mine);
  bool release_spares() { return arena_.release_spares(); }

  void before_fork();
  void after_fork_in_parent();
  /// The other threads have ended. Blocks of one that was inside the pools are never reused.
  void after_fork_in_child(const ThreadPools* mine);

 private:
  friend class ThreadPools;

  void free_slowly(ThreadPools* mine, void* block);
  void release_waiting_blocks();
  void make_sleepers_idle();
  void make_idle(ThreadPools& pools);
  void end_idleness(ThreadPools& pools);
  void list_as_detached(ThreadPools& pools);

  /// For a thread that has entered its pools: makes them its own again, if they are idle.
  void wake(ThreadPools& pools);
  /// For a thread that has added a chunk: looks for sleepers' room if the arena has grown enough.
  void notice_growth();
  /// A block in the room that idle pools waste, or null. `last_refusal` is the caller's to keep.
  void* borrow(uint32_t pool, uint32_t granules, uint64_t& last_refusal);

  Arena arena_;
  /// Counts the times that idle pools may have got room.
  alignas(64) std::atomic<uint64_t> releases_ = 0;
  /// Counts what threads free of each other's, in steps.
  alignas(64) std::atomic<uint32_t> foreign_steps_ = 0;
  std::atomic<uint32_t> growth_at_last_look_ = 0;
  /// Guards the lists below, and all idle pools.
  Mutex mutex_;
  Ring<ThreadPools> idle_{};
  ThreadPools* detached_ = nullptr;
  ThreadPools* made_ = nullptr;
};

}  // namespace refprof::pools

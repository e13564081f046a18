// Divides one thread's slabs into chunks.
#pragma once

#include <array>
#include <utility>

#include "pools/core/arena.h"
#include "pools/core/ring.h"

namespace refprof::pools {

/// One thread's supply of aligned pieces of the arena, whose sizes are powers of two. A piece that
/// is given back keeps all but its first word.
class ChunkStore {
 public:
  /// Null if the arena is full.
  void* take(Arena& arena, ThreadPools* user, int bits) {
    Ring<Slab>& open = open_slabs_[bits];
    if (open.front() == nullptr) {
      Slab* fresh = arena.take_slab(slab_count_ >= kFewSlabs);
      if (fresh == nullptr) return nullptr;
      ++slab_count_;
      fresh->free_chunks = nullptr;
      fresh->chunk_bits = static_cast<uint8_t>(bits);
      fresh->carved = 0;
      fresh->user.store(user, std::memory_order_relaxed);
      open.push_back(fresh);
    }
    Slab& slab = *open.front();
    if (++slab.in_use == kSlabBytes >> bits) open.remove(&slab);
    if (slab.free_chunks != nullptr) {
      count_returned(-(int64_t{1} << bits));
      return std::exchange(slab.free_chunks, *static_cast<void**>(slab.free_chunks));
    }
    return reinterpret_cast<void*>(arena.start_of(slab) + (uint64_t{slab.carved++} << bits));
  }

  void give_back(Arena& arena, void* chunk) {
    Slab& slab = arena.slab_at(reinterpret_cast<uint64_t>(chunk));
    Ring<Slab>& open = open_slabs_[slab.chunk_bits];
    if (slab.in_use-- == kSlabBytes >> slab.chunk_bits) open.push_back(&slab);
    *static_cast<void**>(chunk) = std::exchange(slab.free_chunks, chunk);
    count_returned(int64_t{1} << slab.chunk_bits);
    if (slab.in_use == 0) {
      count_returned(-(int64_t{slab.carved} << slab.chunk_bits));
      open.remove(&slab);
      --slab_count_;
      arena.return_slab(slab);
    }
  }

  /// What has been given back and lies in slabs that are still in use. Any thread may ask.
  size_t returned_bytes() const { return returned_bytes_.load(std::memory_order_relaxed); }
  size_t held_bytes() const { return slab_count_ * kSlabBytes; }
  /// The largest size that `take` can supply without a new slab, or 0.
  int largest_bits_in_stock() const {
    int bits = kSlabBits;
    while (bits > 0 && open_slabs_[bits].front() == nullptr) --bits;
    return bits;
  }

 private:
  /// A thread with fewer slabs than this may leave most pages of a new slab untouched.
  static constexpr size_t kFewSlabs = 64;

  void count_returned(int64_t bytes) {
    returned_bytes_.store(returned_bytes() + bytes, std::memory_order_relaxed);
  }

  size_t slab_count_;
  std::atomic<size_t> returned_bytes_;
  /// The slabs with room, by the size of their chunks.
  std::array<Ring<Slab>, kSlabBits + 1> open_slabs_;
};

}  // namespace refprof::pools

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
      return std::exchange(slab.free_chunks, *static_cast<void**>(slab.free_chunks));
    }
    return reinterpret_cast<void*>(arena.start_of(slab) + (uint64_t{slab.carved++} << bits));
  }

  void give_back(Arena& arena, void* chunk) {
    Slab& slab = arena.slab_at(reinterpret_cast<uint64_t>(chunk));
    Ring<Slab>& open = open_slabs_[slab.chunk_bits];
    if (slab.in_use-- == kSlabBytes >> slab.chunk_bits) open.push_back(&slab);
    *static_cast<void**>(chunk) = std::exchange(slab.free_chunks, chunk);
    if (slab.in_use == 0) {
      open.remove(&slab);
      --slab_count_;
      arena.return_slab(slab);
    }
  }

 private:
  /// A thread with fewer may leave most pages of a new slab untouched.
  static constexpr size_t kFewSlabs = 64;

  size_t slab_count_;
  /// Those with room, by the size of their chunks.
  std::array<Ring<Slab>, kSlabBits + 1> open_slabs_;
};

}  // namespace refprof::pools

// Owners and their chunks. An owner, such as one list, keeps its blocks together within a pool.
#pragma once

#include <array>

#include "pools/core/block_marks.h"
#include "pools/core/ring.h"

namespace refprof::pools {

struct Owner;

/// The header of a run of memory whose blocks have one owner.
struct Chunk {
  enum class State : uint8_t { current, full, roomy };

  Chunk* previous;
  Chunk* next;
  /// Null once the chunk has been given back.
  Owner* owner;
  uint16_t pool;
  State state;
  uint8_t bits;
  /// In granules: what is allocated, and what was freed since it last became current.
  uint16_t used;
  uint16_t freed;

  uint32_t granules() const { return (1U << bits) / uint32_t{kPoolAlignment}; }
  /// Waiting for this much makes the search for gaps cheap for each block.
  bool is_worth_searching() const { return freed >= granules() / 8 || freed >= used; }
};

/// The allocations of a pool that should lie together, such as the nodes of one list.
struct Owner {
  uint64_t key;
  /// The gap in the current chunk that is being filled.
  Granule cursor;
  Granule limit;
  Chunk* current;
  Ring<Chunk> roomy;
  Owner* next_in_bucket;
  Owner* previous;
  Owner* next;
  uint32_t held_granules;
  uint32_t pool;
};

/// Finds a thread's owners by pool and key. All zeros is an empty table.
class OwnerTable {
 public:
  Owner* find(uint32_t pool, uint64_t key) {
    Owner* owner = bucket(pool, key);
    while (owner != nullptr && (owner->key != key || owner->pool != pool)) {
      owner = owner->next_in_bucket;
    }
    return owner;
  }
  void add(Owner& owner);
  void remove(const Owner& owner);
  void release_memory();

 private:
  static constexpr int kFirstBits = 8;

  size_t bucket_count() const { return size_t{1} << (kFirstBits + doublings_); }
  Owner** buckets() { return grown_ != nullptr ? grown_ : first_.data(); }
  Owner*& bucket(uint32_t pool, uint64_t key) {
    const uint64_t mixed = (key ^ key >> 17) + (uint64_t{pool} << 48);
    return buckets()[mixed * 0x9e3779b97f4a7c15 >> (64 - kFirstBits - doublings_)];
  }
  void link(Owner& owner);
  void grow();

  Owner** grown_;
  int doublings_;
  size_t count_;
  std::array<Owner*, 1 << kFirstBits> first_;
};

}  // namespace refprof::pools

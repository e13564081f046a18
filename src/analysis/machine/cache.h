#pragma once

#include <cstdint>
#include <vector>

#include "analysis/machine/shapes.h"
#include "base/numbers.h"

namespace refprof {

/// An LRU cache of any shape, in which a look-up takes constant time: a hash table finds a line,
/// and each set is a ring in order of use.
class Cache {
 public:
  struct Lookup {
    /// Where the line is now, from 1 to the number of lines. It stays there until it is evicted.
    uint32_t slot;
    bool hit;
  };

  explicit Cache(const CacheShape& shape);

  uint64_t line_of(uint64_t address) const { return address >> line_bits_; }
  uint64_t address_of(uint64_t line) const { return line << line_bits_; }

  /// Makes the line the most recent of its set, in place of the least recent if it is absent.
  [[gnu::always_inline]] Lookup touch(uint64_t line) {
    uint32_t& bucket = bucket_of(line);
    uint32_t& newest = newest_[set_mask_ != kNoMask ? line & set_mask_ : line % newest_.size()];
    for (uint32_t slot = bucket; slot != 0; slot = slots_[slot].chain) {
      if (slots_[slot].line != line) continue;
      if (slot != newest) move_before(slot, newest);
      return {newest = slot, true};
    }
    // The ring closes from the newest to the oldest, so a miss only turns it.
    newest = slots_[newest].newer;
    Slot& victim = slots_[newest];
    if (victim.filled) unlist(newest);
    victim.line = line;
    victim.filled = true;
    victim.chain = bucket;
    return {bucket = newest, false};
  }

 private:
  static constexpr uint64_t kNoMask = UINT64_MAX;

  struct Slot {
    uint64_t line = 0;
    uint32_t newer = 0;
    uint32_t older = 0;
    /// The next slot of its bucket, or 0.
    uint32_t chain = 0;
    bool filled = false;
  };

  uint32_t& bucket_of(uint64_t line) { return buckets_[line * kGoldenRatio >> hash_shift_]; }

  void move_before(uint32_t slot, uint32_t newest) {
    Slot& moved = slots_[slot];
    slots_[moved.newer].older = moved.older;
    slots_[moved.older].newer = moved.newer;
    const uint32_t oldest = slots_[newest].newer;
    moved.newer = oldest;
    moved.older = newest;
    slots_[oldest].older = slot;
    slots_[newest].newer = slot;
  }

  void unlist(uint32_t slot) {
    uint32_t* link = &bucket_of(slots_[slot].line);
    while (*link != slot) link = &slots_[*link].chain;
    *link = slots_[slot].chain;
  }

  int line_bits_;
  int hash_shift_;
  /// kNoMask unless the number of sets is a power of two.
  uint64_t set_mask_;
  std::vector<Slot> slots_;
  std::vector<uint32_t> buckets_;
  /// For each set.
  std::vector<uint32_t> newest_;
};

}  // namespace refprof

// An exact LRU cache of any shape. Every cache level and TLB of the machine model is one.
#pragma once

#include <emmintrin.h>

#include <bit>
#include <vector>

#include "analysis/machine/shapes.h"
#include "base/large_vector.h"
#include "base/numbers.h"

namespace refprof {

/// A look-up takes constant time. A set of 4 to 16 ways, as real caches have, is searched with
/// vector instructions. Any other is a ring in order of use, whose lines a hash table finds.
class Cache {
 public:
  struct Lookup {
    /// Where the line is, below `slots()`. It stays there until it is evicted.
    uint32_t slot;
    bool hit;
  };

  /// Other cores take an unknown part of a shared cache, so there a set keeps anything from one way
  /// to all. Hits then fade as the data grows, and no gain rests on just fitting in.
  explicit Cache(const CacheShape& shape, bool is_shared = false);

  size_t slots() const { return lanes_ != 0 ? low_tags_.size() : ring_.size(); }
  uint64_t line_of(uint64_t address) const { return address >> line_bits_; }
  uint64_t address_of(uint64_t line) const { return line << line_bits_; }

  /// Makes the line the most recent of its set. If it is absent, it replaces the least recent.
  [[gnu::always_inline]] Lookup touch(uint64_t line) {
    return lanes_ != 0 ? touch_tags(line) : touch_ring(line);
  }

  /// Changes nothing in the model: it lets the host load what a coming `touch` will read.
  void load_ahead(uint64_t line) const {
    if (lanes_ == 0) return;
    const uint64_t set = divide(line).set;
    load_early(&low_tags_[set * lanes_]);
    load_early(&orders_[set]);
  }

 private:
  struct Division {
    uint64_t tag;
    uint64_t set;
  };
  struct RingSlot {
    uint64_t line = 0;
    uint32_t newer = 0;
    uint32_t older = 0;
    /// The next slot of its bucket, or 0.
    uint32_t chain = 0;
    bool filled = false;
  };

  /// The quotient and remainder by the number of sets, without a slow division.
  [[gnu::always_inline]] Division divide(uint64_t line) const {
    if (reciprocal_ == 0) return {line >> set_bits_, line & (sets_ - 1)};
    const auto tag = static_cast<uint64_t>(__uint128_t{line} * reciprocal_ >> 64);
    const uint64_t rest = line - tag * sets_;
    return rest < sets_ ? Division{tag, rest} : Division{tag + 1, rest - sets_};
  }

  /// A bit for each way of the set whose tag has this low half.
  [[gnu::always_inline]] uint32_t ways_with(const uint32_t* tags, uint32_t low_tag) const {
    const __m128i wanted = _mm_set1_epi32(static_cast<int>(low_tag));
    const auto* fours = reinterpret_cast<const __m128i*>(tags);
    const auto eight = [&](int at) {
      return _mm_packs_epi32(_mm_cmpeq_epi32(fours[at], wanted),
                             _mm_cmpeq_epi32(fours[at + 1], wanted));
    };
    return _mm_movemask_epi8(_mm_packs_epi16(eight(0), lanes_ > 8 ? eight(2) : __m128i{}));
  }

  [[gnu::always_inline]] Lookup touch_tags(uint64_t line) {
    constexpr uint64_t kEachDigit = 0x1111111111111111;
    const auto [quotient, set] = divide(line);
    // The tag of an empty way is 0.
    const auto low_tag = static_cast<uint32_t>(quotient + 1);
    const auto high_tag = static_cast<uint32_t>((quotient + 1) >> 32);
    const auto first = static_cast<uint32_t>(set * lanes_);
    uint32_t ways = ways_with(&low_tags_[first], low_tag);
    const bool is_long = has_long_tags_ = has_long_tags_ || high_tag != 0;
    while (is_long && ways != 0 && high_tags_[first + std::countr_zero(ways)] != high_tag) {
      ways &= ways - 1;
    }
    uint64_t& order = orders_[set];
    if (ways != 0) {
      const uint32_t way = std::countr_zero(ways);
      // The lowest digit that is 0 here is the way's; `newer` covers it and the digits below.
      const uint64_t others = order ^ way * kEachDigit;
      const uint64_t zeros = (others - kEachDigit) & ~others & 8 * kEachDigit;
      const uint64_t newer = zeros ^ (zeros - 1);
      order = (order & ~newer) | (order << 4 & newer) | way;
      return {first + way, true};
    }
    const uint64_t oldest = is_shared_ ? (set * 0x9e3779b9 & UINT32_MAX) * ways_ >> 32 : ways_ - 1;
    const auto way = static_cast<uint32_t>(order >> 4 * oldest & 15);
    order = order << 4 | way;
    low_tags_[first + way] = low_tag;
    if (is_long) high_tags_[first + way] = high_tag;
    return {first + way, false};
  }

  [[gnu::always_inline]] Lookup touch_ring(uint64_t line) {
    uint32_t& bucket = bucket_of(line);
    uint32_t& newest = newest_[divide(line).set];
    for (uint32_t slot = bucket; slot != 0; slot = ring_[slot].chain) {
      if (ring_[slot].line != line) continue;
      if (slot != newest) move_before(slot, newest);
      return {newest = slot, true};
    }
    // The ring closes from the newest to the oldest, so a miss only turns it.
    newest = ring_[newest].newer;
    RingSlot& victim = ring_[newest];
    if (victim.filled) unlist(newest);
    victim.line = line;
    victim.filled = true;
    victim.chain = bucket;
    return {bucket = newest, false};
  }

  uint32_t& bucket_of(uint64_t line) { return buckets_[line * kGoldenRatio >> hash_shift_]; }

  void move_before(uint32_t slot, uint32_t newest) {
    RingSlot& moved = ring_[slot];
    ring_[moved.newer].older = moved.older;
    ring_[moved.older].newer = moved.newer;
    const uint32_t oldest = ring_[newest].newer;
    moved.newer = oldest;
    moved.older = newest;
    ring_[oldest].older = slot;
    ring_[newest].newer = slot;
  }

  void unlist(uint32_t slot) {
    uint32_t* link = &bucket_of(ring_[slot].line);
    while (*link != slot) link = &ring_[*link].chain;
    *link = ring_[slot].chain;
  }

  int line_bits_;
  uint64_t ways_;
  uint64_t sets_;
  int set_bits_;
  /// 2^64 over the number of sets; 0 if that is a power of two.
  uint64_t reciprocal_;
  bool is_shared_;

  /// The ways rounded up to 8 or 16; 0 if the sets are rings.
  uint32_t lanes_ = 0;
  /// The high halves are looked at only once one is not 0, which spares the host's own cache.
  bool has_long_tags_ = false;
  LargeVector<uint32_t> low_tags_;
  LargeVector<uint32_t> high_tags_;
  /// For each set, its ways as hexadecimal digits, from the most recent in the lowest.
  LargeVector<uint64_t> orders_;

  int hash_shift_ = 0;
  /// Slot 0 is not used.
  std::vector<RingSlot> ring_;
  std::vector<uint32_t> buckets_;
  std::vector<uint32_t> newest_;
};

}  // namespace refprof

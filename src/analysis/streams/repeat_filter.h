// Rules out most of the keys that occur only once, in a table that fits in the host's caches.
#pragma once

#include <cstdint>

#include "base/large_vector.h"

namespace refprof {

/// Keys must be well mixed in bits 2 to 38. Each has a cell of two bits: seen, and seen again.
class RepeatFilter {
 public:
  /// With as many keys as expected, at most one single key in eight seems to repeat.
  explicit RepeatFilter(size_t expected_keys) : words_(expected_keys / 4 + 1) {}

  void prefetch(uint64_t key) const { load_early(&words_[word_of(key)]); }

  /// Returns whether this is the second key in its cell.
  bool add(uint64_t key) {
    uint64_t& word = words_[word_of(key)];
    const uint64_t seen = seen_bit(key);
    const uint64_t again = (word & seen) << 32 & ~word;
    word |= seen | again;
    return again != 0;
  }

  /// True for every key that was added more than once.
  bool may_repeat(uint64_t key) const { return (words_[word_of(key)] >> 32 & seen_bit(key)) != 0; }

 private:
  size_t word_of(uint64_t key) const { return (key >> 7 & UINT32_MAX) * words_.size() >> 32; }
  static uint64_t seen_bit(uint64_t key) { return uint64_t{1} << (key >> 2) % 32; }

  LargeVector<uint64_t> words_;
};

}  // namespace refprof

// Records where the pooled blocks begin and end.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "abi/contract.h"

namespace refprof::pools {

/// Numbers the arena's units of kPoolAlignment bytes.
using Granule = uint32_t;

/// Blocks have no headers: one bit marks the first granule of each, and one its last. That costs
/// 1.6%, lets sizes mix, and finds free space in the order of addresses. Only the thread that uses
/// a slab writes its marks, but any may read them.
class BlockMarks {
 public:
  struct Word {
    std::atomic<uint64_t> firsts;
    std::atomic<uint64_t> lasts;
  };
  static constexpr uint32_t kWordGranules = 64;
  static_assert(kMaxPooledBytes <= kWordGranules * kPoolAlignment, "a block spans two words");

  constexpr explicit BlockMarks(Word* words = nullptr) : words_(words) {}

  void add(Granule first, uint32_t granules) const {
    const Granule last = first + granules - 1;
    Word* const words = words_;
    std::atomic<uint64_t>& first_word = words[first / kWordGranules].firsts;
    std::atomic<uint64_t>& last_word = words[last / kWordGranules].lasts;
    first_word.store(first_word.load(kRelaxed) | bit(first), kRelaxed);
    last_word.store(last_word.load(kRelaxed) | bit(last), kRelaxed);
  }
  /// Returns the block's length in granules, or 0 if no block starts there.
  uint32_t remove(Granule first) const {
    Word* const word = words_ + first / kWordGranules;
    const uint64_t starts = word->firsts.load(kRelaxed);
    if ((starts & bit(first)) == 0) return 0;
    word->firsts.store(starts ^ bit(first), kRelaxed);
    const uint64_t ends = word->lasts.load(kRelaxed);
    if (const uint64_t later = ends >> first % kWordGranules; later != 0) {
      word->lasts.store(ends ^ bit(first) << std::countr_zero(later), kRelaxed);
      return std::countr_zero(later) + 1;
    }
    const uint64_t next_ends = word[1].lasts.load(kRelaxed);
    word[1].lasts.store(next_ends & (next_ends - 1), kRelaxed);
    return next_word(first) - first + std::countr_zero(next_ends) + 1;
  }
  bool starts_block(Granule at) const { return (firsts(at) & bit(at)) != 0; }
  Granule last_of(Granule first) const {
    const uint64_t here = lasts(first) >> first % kWordGranules;
    if (here != 0) return first + std::countr_zero(here);
    return next_word(first) + std::countr_zero(lasts(next_word(first)));
  }

  /// Where the last block ends that starts among so many granules, or `start` if none does. They
  /// must lie within one word.
  Granule end_of_last_block(Granule start, uint32_t granules) const {
    const uint64_t blocks = firsts(start) >> start % kWordGranules << (kWordGranules - granules);
    return blocks == 0 ? start : last_of(start + granules - 1 - std::countl_zero(blocks)) + 1;
  }
  /// The first free granule in [from, end), or `end`. `from` must not be inside a block.
  Granule next_gap(Granule from, Granule end) const {
    if (from >= end || !starts_block(from)) return from;
    uint64_t carry = 0;
    for (Granule at = from; at < end; at = next_word(at)) {
      const uint64_t gaps = ((lasts(at) << 1 | carry) & ~firsts(at)) >> at % kWordGranules;
      if (gaps != 0) return at_most(at + std::countr_zero(gaps), end);
      carry = lasts(at) >> (kWordGranules - 1);
    }
    return end;
  }
  /// The start of the first block in [from, end), or `end`.
  Granule next_block(Granule from, Granule end) const {
    for (Granule at = from; at < end; at = next_word(at)) {
      const uint64_t blocks = firsts(at) >> at % kWordGranules;
      if (blocks != 0) return at_most(at + std::countr_zero(blocks), end);
    }
    return end;
  }

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  static uint64_t bit(Granule at) { return uint64_t{1} << at % kWordGranules; }
  static Granule next_word(Granule at) { return (at | (kWordGranules - 1)) + 1; }
  static Granule at_most(Granule at, Granule end) { return at < end ? at : end; }
  uint64_t firsts(Granule at) const { return words_[at / kWordGranules].firsts.load(kRelaxed); }
  uint64_t lasts(Granule at) const { return words_[at / kWordGranules].lasts.load(kRelaxed); }

  Word* words_;
};

}  // namespace refprof::pools

// The counts by which a simulation ranks instructions, objects and signatures.
#pragma once

#include <cstdint>

namespace refprof {

/// Some accesses, and their first-level misses without and with the stream prefetcher.
struct Tally {
  uint64_t accesses = 0;
  uint64_t base_misses = 0;
  uint64_t misses = 0;

  /// Negative if prefetching did harm.
  int64_t removed() const { return static_cast<int64_t>(base_misses - misses); }
  Tally& operator+=(const Tally& other) {
    accesses += other.accesses;
    base_misses += other.base_misses;
    misses += other.misses;
    return *this;
  }
  Tally operator-(const Tally& part) const {
    return {accesses - part.accesses, base_misses - part.base_misses, misses - part.misses};
  }
};

}  // namespace refprof

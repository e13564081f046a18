#pragma once

#include <algorithm>
#include <bit>

#include "analysis/machine/shapes.h"
#include "base/large_vector.h"
#include "base/numbers.h"

namespace refprof {

/// An LRU cache that only tells hits from misses, with at most 16 ways and hashed tags. A look-up
/// touches one line of the host's own cache, which matters when many large ones are modelled at
/// once.
class TagSets {
 public:
  /// Other cores take an unknown part of a shared cache, so there a set keeps anything from one way
  /// to all. Hits then fade as the data grows, and no gain rests on just fitting in.
  explicit TagSets(const CacheShape& shape, bool is_shared = false)
      : is_shared_(is_shared),
        line_bits_(std::countr_zero(shape.line_bytes)),
        ways_(std::min(shape.ways, 16U)),
        sets_(shape.lines / ways_),
        tags_(size_t{sets_} * ways_) {}

  /// Returns whether the line was there, as it is afterwards.
  bool touch(uint64_t address) {
    const auto tag = static_cast<uint32_t>((address >> line_bits_) * kGoldenRatio >> 32) | 1;
    const size_t index = set_of(address);
    uint32_t* set = &tags_[index * ways_];
    const uint64_t ways =
        is_shared_ ? 1 + ((index * 0x9e3779b9 & 0xffffffff) * ways_ >> 32) : ways_;
    uint32_t carried = tag;
    for (uint32_t way = 0; way < ways; ++way) {
      std::swap(carried, set[way]);
      if (carried == tag) return true;
    }
    return false;
  }

 private:
  size_t set_of(uint64_t address) const {
    return static_cast<uint32_t>(address >> line_bits_) % sets_;
  }

  bool is_shared_;
  int line_bits_;
  uint32_t ways_;
  uint32_t sets_;
  LargeVector<uint32_t> tags_;
};

}  // namespace refprof

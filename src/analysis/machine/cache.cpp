#include "analysis/machine/cache.h"

#include <algorithm>
#include <bit>

namespace refprof {

namespace {

/// A sparse table makes the branches of a look-up predictable, while it is small enough to afford.
size_t bucket_count(uint32_t lines) {
  return std::bit_ceil(std::max<size_t>(2 * lines, std::min(16 * lines, 1U << 16)));
}

}  // namespace

Cache::Cache(const CacheShape& shape)
    : line_bits_(std::countr_zero(shape.line_bytes)),
      hash_shift_(64 - std::countr_zero(bucket_count(shape.lines))),
      slots_(shape.lines + 1),
      buckets_(bucket_count(shape.lines)),
      newest_(shape.lines / shape.ways) {
  set_mask_ = std::has_single_bit(newest_.size()) ? newest_.size() - 1 : kNoMask;
  for (uint32_t set = 0; set < newest_.size(); ++set) {
    const uint32_t first = newest_[set] = 1 + set * shape.ways;
    for (uint32_t way = 0; way < shape.ways; ++way) {
      const uint32_t next = first + (way + 1) % shape.ways;
      slots_[first + way].newer = next;
      slots_[next].older = first + way;
    }
  }
}

}  // namespace refprof

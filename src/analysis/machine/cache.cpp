// Sets up an empty cache in the form that suits its shape.
#include "analysis/machine/cache.h"

#include <algorithm>

#include "base/error.h"

namespace refprof {

Cache::Cache(const CacheShape& shape, bool is_shared)
    : line_bits_(std::countr_zero(shape.line_bytes)),
      ways_(shape.ways),
      sets_(shape.lines / shape.ways),
      set_bits_(std::countr_zero(sets_)),
      reciprocal_(std::has_single_bit(sets_) ? 0 : UINT64_MAX / sets_),
      is_shared_(is_shared) {
  REFPROF_ASSERT(sets_ * ways_ == shape.lines && (!is_shared || ways_ <= 16));
  // With one set of one-byte lines, no tag would be left to mark an empty way.
  if (is_shared || (ways_ >= 4 && ways_ <= 16 && shape.size_bytes() > ways_)) {
    lanes_ = ways_ <= 8 ? 8 : 16;
    low_tags_.extend(sets_ * lanes_);
    high_tags_.extend(sets_ * lanes_);
    std::fill_n(orders_.extend(sets_), sets_, 0xfedcba9876543210);
    return;
  }
  // A sparse table makes the branches of a look-up predictable, while it is small enough to afford.
  buckets_.resize(std::bit_ceil(std::max(2 * shape.lines, std::min(16 * shape.lines, 1U << 16))));
  hash_shift_ = 64 - std::countr_zero(buckets_.size());
  ring_.resize(shape.lines + 1);
  for (uint32_t first = 1; first <= shape.lines; first += shape.ways) {
    newest_.push_back(first);
    for (uint32_t way = 0; way < shape.ways; ++way) {
      const uint32_t next = first + (way + 1) % shape.ways;
      ring_[first + way].newer = next;
      ring_[next].older = first + way;
    }
  }
}

}  // namespace refprof

// For runs without a plan: gives each call of the allocator a pool of its own. Past kMaxPools, a
// hash picks the pool.
#pragma once

#include <array>
#include <atomic>

#include "abi/contract.h"
#include "abi/functions.h"

namespace refprof::pools {

class SitePools {
 public:
  uint32_t pool_for(Word address) {
    const size_t hash = address * 0x9e3779b97f4a7c15 >> (64 - kSlotBits);
    for (size_t at = hash;; at = (at + 1) % slots_.size()) {
      Word slot = slots_[at].load(std::memory_order_relaxed);
      if (slot == 0) {
        const uint32_t pool = count_ < kMaxPools ? count_++ : kMaxPools;
        if (pool >= kMaxPools) return hash % kMaxPools;
        if (slots_[at].compare_exchange_strong(slot, address * kMaxPools + pool)) return pool;
      }
      if (slot / kMaxPools == address) return slot % kMaxPools;
    }
  }

 private:
  static constexpr int kSlotBits = 12;
  static_assert(kMaxPools < 1 << kSlotBits);

  /// An address and its pool in one word.
  std::array<std::atomic<Word>, 1 << kSlotBits> slots_{};
  std::atomic<uint32_t> count_ = 0;
};

}  // namespace refprof::pools

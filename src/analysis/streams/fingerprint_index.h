// Finds equal sequences by their fingerprints, which are 64-bit hashes.
#pragma once

#include <cstdint>
#include <span>

#include "base/large_vector.h"
#include "program/objects/reference.h"

namespace refprof {

/// Sequences with equal fingerprints are taken to be equal. Among 100 million distinct ones, the
/// chance that any two are confused is 1 in 3,700.
uint64_t fingerprint(std::span<const Element> elements);
uint64_t fingerprint(std::span<const PcId> pcs);
/// The fastest fingerprint on this processor. It differs between machines, so it may only serve to
/// find equal sequences, and must not decide an order or a choice.
uint64_t local_fingerprint(std::span<const Element> elements);

/// Maps well-mixed 64-bit keys to numbers. Unlike a general hash map it can be asked to fetch a
/// key's slot ahead of time, which hides the cache miss that dominates a look-up.
class FingerprintIndex {
 public:
  explicit FingerprintIndex(size_t expected_keys = 0)
      : slots_(std::max<size_t>(2 * expected_keys, 256)) {}

  void prefetch(uint64_t key) const {
    // A search often goes on into the next slots, which may lie in the next line.
    const Slot* const slot = &slots_[home(key)];
    load_early(slot);
    load_early(slot + 2);
  }

  /// The key's number, which is `unused_number` if the key is new.
  uint32_t find_or_add(uint64_t key, uint32_t unused_number) {
    Slot* slot = &probe(key);
    if (slot->number_plus_one == 0) {
      if (2 * ++size_ > slots_.size()) {
        grow();
        slot = &probe(key);
      }
      *slot = {key, unused_number + 1};
    }
    return slot->number_plus_one - 1;
  }

  size_t memory_bytes() const { return slots_.memory_bytes(); }

 private:
  struct __attribute__((packed, aligned(4))) Slot {
    uint64_t key;
    uint32_t number_plus_one;
  };

  /// Higher keys get later slots, so that growing reads and writes in sequence.
  size_t home(uint64_t key) const {
    return static_cast<size_t>(static_cast<__uint128_t>(key) * slots_.size() >> 64);
  }

  Slot& probe(uint64_t key) {
    size_t index = home(key);
    while (slots_[index].key != key && slots_[index].number_plus_one != 0) {
      if (++index == slots_.size()) index = 0;
    }
    return slots_[index];
  }

  [[gnu::noinline]] void grow() {
    for (const Slot& slot : std::exchange(slots_, LargeVector<Slot>(2 * slots_.size()))) {
      if (slot.number_plus_one != 0) probe(slot.key) = slot;
    }
  }

  LargeVector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace refprof

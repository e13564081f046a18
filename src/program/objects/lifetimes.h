// Tells shedding which objects can still be referenced, and which were allocated and freed since
// the previous shedding. Only heap objects ever die.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "program/objects/object_names.h"

namespace refprof {

/// Its questions are asked for every stored element, so they are answered without a branch.
class Lifetimes {
 public:
  /// `earlier_ids` is what `names.next_ids()` was at the previous shedding.
  Lifetimes(const ObjectNames& names, std::span<const ObjectId> earlier_ids)
      : batches_(names.batch_count() + 1) {
    batches_.back() = {kAllLive, 0};
    bits_[kAllLive].fill(UINT64_MAX);
    for (size_t batch = 0; batch < names.batch_count(); ++batch) {
      const ObjectId first = ObjectNames::first_in_batch(batch);
      const ContextId context = names.context_of(first);
      const ObjectId first_new = context < earlier_ids.size() ? earlier_ids[context] : 0;
      batches_[batch].earlier =
          static_cast<uint32_t>(std::clamp(first_new, first, first + kBatchIds) - first);
    }
  }

  void set_live(ObjectId object) {
    if (!ObjectNames::is_heap(object)) return;
    const auto [batch, index] = ObjectNames::place_in_batch(object);
    uint32_t& bits = batches_[batch].bits;
    if (bits == kNoneLive) {
      bits = static_cast<uint32_t>(bits_.size());
      bits_.emplace_back();
    }
    bits_[bits][index / 64] |= uint64_t{1} << index % 64;
  }

  bool is_live(ObjectId object) const {
    return (bits_[batch_of(object).bits][object % kBatchIds / 64] >> object % 64 & 1) != 0;
  }

  bool came_and_went(ObjectId object) const {
    return (unsigned{!is_live(object)} &
            unsigned{object % kBatchIds >= batch_of(object).earlier}) != 0;
  }

  /// One bit for each element, from the lowest.
  struct Fates {
    uint64_t dead = 0;
    uint64_t came_and_went = 0;
  };
  /// Of at most 64 elements.
  Fates fates_of(std::span<const Element> elements) const;

 private:
  static constexpr ObjectId kBatchIds = ObjectNames::kBatchIds;
  static constexpr uint32_t kNoneLive = 0;
  static constexpr uint32_t kAllLive = 1;

  struct Batch {
    /// An index into `bits_`.
    uint32_t bits = kNoneLive;
    /// How many of its ids were handed out before the previous shedding.
    uint32_t earlier = 0;
  };

  /// The AVX-512 form of `fates_of`.
  struct Wide;

  /// An id below the heap's wraps around, and so gets the last batch.
  const Batch& batch_of(ObjectId object) const {
    return batches_[std::min(ObjectNames::place_in_batch(object).first, batches_.size() - 1)];
  }

  /// One for each batch of heap ids, and a last one for all other objects.
  std::vector<Batch> batches_;
  std::vector<std::array<uint64_t, kBatchIds / 64>> bits_{2};
};

}  // namespace refprof

// Tells shedding which objects can still be referenced, and which were allocated and freed since
// the previous shedding. Only heap objects ever die.
#pragma once

#include <bitset>
#include <span>
#include <vector>

#include "program/objects/object_names.h"

namespace refprof {

class Lifetimes {
 public:
  /// `earlier_ids` is what `names.next_ids()` was at the previous shedding.
  Lifetimes(const ObjectNames& names, std::vector<ObjectId> earlier_ids)
      : names_(names), earlier_ids_(std::move(earlier_ids)) {}

  void set_live(ObjectId object) {
    if (!ObjectNames::is_heap(object)) return;
    const auto [batch, index] = ObjectNames::place_in_batch(object);
    if (batch >= bits_of_batch_.size()) bits_of_batch_.resize(batch + 1);
    uint32_t& bits = bits_of_batch_[batch];
    if (bits == 0) {
      bits = static_cast<uint32_t>(bits_.size());
      bits_.emplace_back();
    }
    bits_[bits][index] = true;
  }

  bool is_live(ObjectId object) const {
    if (!ObjectNames::is_heap(object)) return true;
    const auto [batch, index] = ObjectNames::place_in_batch(object);
    return batch < bits_of_batch_.size() && bits_[bits_of_batch_[batch]][index];
  }

  bool can_recur(std::span<const Element> elements) const {
    return std::ranges::all_of(elements, [&](Element it) { return is_live(object_of(it)); });
  }

  bool came_and_went(ObjectId object) const {
    if (is_live(object)) return false;
    const ContextId context = names_.context_of(object);
    return context >= earlier_ids_.size() || object >= earlier_ids_[context];
  }

 private:
  const ObjectNames& names_;
  std::vector<ObjectId> earlier_ids_;
  /// Indexes `bits_` for each batch of ids. Those without a live object share the empty entry 0.
  std::vector<uint32_t> bits_of_batch_;
  std::vector<std::bitset<ObjectNames::kBatchIds>> bits_{1};
};

}  // namespace refprof

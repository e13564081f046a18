// Streams are shed before the run's final threshold is known. A revision says how their signatures
// change if it turns out higher: from threshold T on, this signature gains or loses this much heat.
#pragma once

#include "analysis/profile/profile.h"

namespace refprof {

class Revisions {
 public:
  struct Change {
    int64_t heat = 0;
    int64_t streams = 0;
  };

  void add(uint64_t threshold, uint32_t signature, OriginId origin, Change change) {
    Change& sum = changes_[{threshold, signature, origin}];
    sum.heat += change.heat;
    sum.streams += change.streams;
    heats_[threshold] += change.heat;
  }

  /// The total change of heat at this threshold.
  int64_t heat_at(uint64_t threshold) const {
    int64_t sum = 0;
    for (const auto& [from, heat] : heats_) sum += from <= threshold ? heat : 0;
    return sum;
  }

  void apply(uint64_t threshold, std::vector<Signature>& signatures) const {
    for (const auto& [key, change] : changes_) {
      const auto [from, index, origin] = key;
      if (from > threshold) continue;
      Signature& signature = signatures[index];
      signature.heat += static_cast<double>(change.heat);
      signature.streams += change.streams;
      add_touch(signature, {origin, static_cast<double>(change.heat)});
    }
    for (Signature& signature : signatures) {
      std::erase_if(signature.touches, [](const Touch& touch) { return touch.heat == 0; });
    }
  }

  /// Forgets the signatures whose new index is `count` or more.
  void renumber(const std::vector<uint32_t>& new_index, size_t count) {
    for (const auto& [key, change] : std::exchange(*this, {}).changes_) {
      const auto [from, index, origin] = key;
      if (new_index[index] < count) add(from, new_index[index], origin, change);
    }
  }

  size_t memory_bytes() const { return changes_.size() * 2 * (sizeof(Key) + sizeof(Change)); }

 private:
  using Key = std::tuple<uint64_t, uint32_t, OriginId>;

  absl::flat_hash_map<Key, Change> changes_;
  absl::flat_hash_map<uint64_t, int64_t> heats_;
};

}  // namespace refprof

#pragma once

#include "analysis/profile/profile.h"

namespace refprof {

/// Streams are shed before the run's threshold is known. These are the changes to their signatures
/// that apply if it ends higher.
class Revisions {
 public:
  struct Change {
    int64_t heat = 0;
    int64_t streams = 0;
  };

  void add(uint64_t threshold, uint32_t signature, uint32_t origin, Change change) {
    Change& sum = changes_[{threshold, signature, origin}];
    sum.heat += change.heat;
    sum.streams += change.streams;
    heats_[threshold] += change.heat;
  }

  /// The change in all signatures' heat.
  int64_t heat_at(uint64_t threshold) const;
  void apply(uint64_t threshold, std::vector<Signature>& signatures) const;
  /// Forgets the signatures whose new index is `count` or more.
  void renumber(const std::vector<uint32_t>& new_index, size_t count);
  size_t memory_bytes() const { return changes_.size() * 2 * (sizeof(Key) + sizeof(Change)); }

 private:
  using Key = std::tuple<uint64_t, uint32_t, uint32_t>;

  absl::flat_hash_map<Key, Change> changes_;
  absl::flat_hash_map<uint64_t, int64_t> heats_;
};

}  // namespace refprof

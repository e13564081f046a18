// Finds the signs of an arena without annotations, whose objects no analysis can tell apart.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/profile/profile.h"
#include "program/objects/namer.h"

namespace refprof {

struct ArenaUse {
  /// The share of references that go to what may be an arena, from 0 to 1. It is 0 unless most do.
  double share = 0;
  /// The huge block or variable with the most references. Its kind is `none` if they go to memory
  /// that no allocator handed out.
  Origin busiest;
  /// Holds only the modules, which are needed to name `busiest`.
  Catalog catalog;
};

/// From a profile, only the references in hot streams count towards a huge block.
ArenaUse arena_use_of(const Profile& profile);

/// Counts a small sample of references by object, for a pass that makes no profile.
class OriginCounter {
 public:
  explicit OriginCounter(const RunFacts& facts) : facts_(facts) {}

  void add(const auto& items, auto element_of) {
    for (; to_next_ < items.size(); to_next_ += kStep)
      ++by_object_[facts_.objects.stand_in_for(
          object_of(std::invoke(element_of, items[to_next_])))];
    to_next_ -= items.size();
  }
  friend ArenaUse arena_use_of(const OriginCounter& counter, Namer& namer);

 private:
  /// A prime, so that the sample does not keep to one instruction of a loop.
  static constexpr size_t kStep = 251;

  const RunFacts& facts_;
  absl::flat_hash_map<ObjectId, uint64_t> by_object_;
  /// How many references come before the next one of the sample.
  size_t to_next_ = 0;
};

}  // namespace refprof

#pragma once

// Estimates how a run's references divide among the origins of their objects, at little cost.

#include <absl/container/flat_hash_map.h>

#include "program/objects/namer.h"

namespace refprof {

class OriginCounter {
 public:
  explicit OriginCounter(const RunFacts& facts) : facts_(facts) {}

  void add(std::span<const Reference> references);
  /// The size of the sample that falls to each of the namer's origins.
  std::vector<double> counts(Namer& namer) const;

 private:
  const RunFacts& facts_;
  absl::flat_hash_map<ObjectId, uint64_t> by_object_;
  /// How many references come before the next one of the sample.
  size_t to_next_ = 0;
};

}  // namespace refprof

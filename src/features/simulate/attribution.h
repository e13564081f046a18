// Tells where in the program the misses occur, and which of them prefetching removes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "features/simulate/simulation.h"
#include "program/objects/recording.h"

namespace refprof {

/// Counts misses by instruction and by origin.
class Attribution {
 public:
  explicit Attribution(Recording& recording)
      : facts_(recording.facts()), namer_(recording.namer()), origins_(facts_) {}

  /// The outcomes of the references without and with the stream prefetcher.
  void add(std::span<const Reference> references, std::span<const Outcome> base,
           std::span<const Outcome> streams);
  /// `by_signature` has a tally for each signature of `profile`.
  MissPlaces finish(const Profile& profile, std::span<const Tally> by_signature);

 private:
  const RunFacts& facts_;
  Namer& namer_;
  OriginCounter origins_;
  std::vector<Tally> by_pc_;
  /// These count no accesses. One object stands for all that have its origin.
  absl::flat_hash_map<ObjectId, Tally> by_object_;
  std::vector<size_t> missed_at_;
};

}  // namespace refprof

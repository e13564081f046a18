// Counts the misses that a run would have in caches of many sizes, all in one pass.
#pragma once

#include "analysis/replay/steps.h"

namespace refprof {

struct MissRate {
  uint64_t cache_bytes = 0;
  /// The share of the references that miss.
  double share = 0;
};

/// Each cache has 16 ways. A large one is judged by a sample of the lines, in as much less room.
class WorkingSet {
 public:
  /// `group_of_use` gives each use a number below `groups`, or any higher one for no group.
  WorkingSet(std::vector<uint32_t> group_of_use, size_t groups);

  void add(const Batch& batch);
  /// Smallest cache first, and up to where the whole run's misses have stopped falling.
  std::vector<MissRate> of_group(size_t group) const;
  std::vector<MissRate> of_run() const { return of_group(references_.size() - 1); }

 private:
  struct Sampler {
    uint64_t cache_bytes;
    /// It sees one line in 2^this.
    int thinning_bits;
    Cache cache;
    /// Like `references_`.
    std::vector<uint64_t> misses;
  };

  std::vector<uint32_t> group_of_use_;
  /// By group, then for no group, and last for the run.
  std::vector<uint64_t> references_;
  std::vector<Sampler> samplers_;
};

}  // namespace refprof

// The choices for each part of a plan, and the plan that a mix of them makes.
#pragma once

#include <functional>

#include "features/tune/tuning.h"

namespace refprof {

class Candidates {
 public:
  /// The program has taken `plain_seconds`, with that peak.
  Candidates(const Tuning& tuning, double plain_seconds, uint64_t peak_bytes);

  /// The most promising first.
  const std::vector<Mix>& singles() const { return singles_; }
  /// A pool for every call site, which needs no plan.
  static Mix site_pools() { return only(kPoolsPart, UINT8_MAX); }

  std::string name_of(const Mix& single) const;
  /// Keeps those loops of a set for which `is_useful`, given their index, is true.
  void sift_loops(const Mix& single, const std::function<bool(size_t)>& is_useful);
  /// The tuning with just these parts.
  Tuning tuning_of(const Mix& mix) const;

 private:
  Tuning tuning_;
  /// The paths of those that are installed.
  std::vector<std::string> allocators_;
  std::vector<Mix> singles_;
};

}  // namespace refprof

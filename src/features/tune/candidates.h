// The choices for each part of a plan, and the plan that a mix of them makes.
#pragma once

#include "features/tune/tuning.h"

namespace refprof {

class Candidates {
 public:
  /// The program has taken `plain_seconds`, with that peak. `tuning` must outlive this.
  Candidates(const Tuning& tuning, double plain_seconds, uint64_t peak_bytes);

  /// The most promising first.
  const std::vector<Mix>& singles() const { return singles_; }
  /// A pool for every call site, which needs no plan.
  static Mix site_pools() { return only(kPoolsPart, UINT8_MAX); }

  std::string name_of(const Mix& single) const;
  /// The tuning with just these parts.
  Tuning tuning_of(const Mix& mix) const;

 private:
  const Tuning& tuning_;
  /// The paths of those that are installed.
  std::vector<std::string> allocators_;
  std::vector<Mix> singles_;
};

}  // namespace refprof

// Ties the model's times to the run's sampled CPU time, so that a gain can be stated for the whole
// run. Each loop is taken to speed up as its references do, and all else to stay as it is.
#pragma once

#include "analysis/replay/replay.h"

namespace refprof {

class RealTime {
 public:
  /// `use_ns` are the modelled times of the run as it is, by UseId. Nothing if there are too few
  /// samples, or if they miss too much of the run.
  static std::optional<RealTime> of(const Replay& replay, std::vector<double> use_ns);

  /// Their share of the run's CPU time, from 0 to 1.
  double share_of(std::span<const UseId> uses) const;
  /// How many times faster the run gets with these modelled times, and with new work that takes
  /// `added_share` of its old time. Each loop's gain is raised to the power of `trust`.
  double gain(std::span<const double> new_use_ns, double added_share = 0, double trust = 1) const;
  /// Replaces the modelled times.
  void retime(std::vector<double> use_ns);

  /// A number that the uses of one innermost loop share, or those of the rest of a function. It is
  /// 0 in a function without samples.
  size_t unit_of(UseId use) const { return unit_of_use_[use]; }
  size_t units() const { return units_.size(); }
  double sampled_ns(size_t unit) const { return units_[unit].sampled_ns; }
  double sampled_ns() const { return sampled_ns_; }

 private:
  /// An innermost loop, or the rest of a function.
  struct Unit {
    double sampled_ns = 0;
    double modelled_ns = 0;
  };

  /// The first is for the uses in functions without samples.
  std::vector<Unit> units_;
  double sampled_ns_ = 0;
  /// These two are by UseId.
  std::vector<double> use_ns_;
  std::vector<size_t> unit_of_use_;
};

}  // namespace refprof

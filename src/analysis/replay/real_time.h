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
  /// `added_share` of its old time.
  double gain(std::span<const double> new_use_ns, double added_share = 0) const;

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

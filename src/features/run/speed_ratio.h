// Speed-ups with their intervals, from times that were taken in rounds.
#pragma once

#include <span>

namespace refprof {

/// How many times as fast, with its 95% interval.
struct SpeedRatio {
  double estimate = 1;
  double low = 1;
  double high = 1;
};

/// Seconds, by round.
using Times = std::span<const double>;

/// The geometric mean of the rounds' ratios. Pairing cancels slow changes in the machine's speed.
/// There must be two rounds or more.
SpeedRatio paired_ratio(Times base, Times other);

/// The same against two series of one program. They show the noise twice, so few rounds say more.
SpeedRatio ratio_against_both(Times base, Times base_again, Times other);

}  // namespace refprof

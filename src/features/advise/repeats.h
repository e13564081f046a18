// Estimates how often a run comes back to a node, from how often its bursts do.
#pragma once

#include <cmath>

#include "input/bursts/kept_bursts.h"

namespace refprof {

/// The nodes that were seen at all were each seen in `mean_bursts` bursts. Returns how many times
/// more often the whole run meets them than the bursts do.
///
/// Think of the run as cut into pieces of a burst's length, each of which was kept by chance. A
/// node that is met in N of them is seen in N p / (1 - (1 - p)^N) if it is seen at all.
inline double unseen_repeats(double mean_bursts, const BurstSummary& kept) {
  if (kept.bursts == 0 || kept.share >= 1 || mean_bursts <= 1) return 1;
  double least = 1;
  double most = static_cast<double>(kept.bursts) / kept.share;
  while (most > least * 1.001) {
    const double pieces = std::sqrt(least * most);
    const double seen_in = pieces * kept.share / -std::expm1(pieces * std::log1p(-kept.share));
    (seen_in < mean_bursts ? least : most) = pieces;
  }
  return std::max(1.0, least / mean_bursts);
}

}  // namespace refprof

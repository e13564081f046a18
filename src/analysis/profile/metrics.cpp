// Computes all the metrics together from the shares of the events.
#include "analysis/profile/metrics.h"

#include <algorithm>
#include <cmath>

namespace refprof {

Metrics measure(std::span<const EventWeights> events) {
  constexpr double kAbsentShare = 1e-30;
  EventWeights total;
  for (const EventWeights& event : events) total += event;
  Metrics metrics;
  if (total.test == 0) return metrics;
  double test_events = 0;
  EventWeights squares;
  for (const EventWeights& event : events) {
    const double p = event.test / total.test;
    const double q = event.train > 0 ? event.train / total.train : 0;
    squares += {p * p, q * q};
    if (p == 0) continue;
    ++test_events;
    metrics.overlap += std::min(p, q);
    metrics.static_coverage += q > 0 ? 1 : 0;
    metrics.dynamic_coverage += q > 0 ? event.test : 0;
    metrics.similarity += p * q;
    metrics.relative_entropy += p * std::log2(p / (q > 0 ? q : kAbsentShare));
  }
  // Rounding in the sums must not make a profile fail a gate of 100 against itself.
  metrics.overlap = std::round(metrics.overlap * 1e11) / 1e9;
  metrics.static_coverage /= test_events;
  metrics.dynamic_coverage /= total.test;
  if (squares.train > 0) {
    metrics.similarity =
        std::min(1.0, metrics.similarity / std::sqrt(squares.test * squares.train));
  }
  return metrics;
}

}  // namespace refprof

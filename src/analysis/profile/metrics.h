// Measures of how well a train profile predicts a test profile.
#pragma once

#include <span>

namespace refprof {

/// The weight of one event in the test and in the train profile; 0 where it is absent.
struct EventWeights {
  double test = 0;
  double train = 0;

  void operator+=(const EventWeights& other) {
    test += other.test;
    train += other.train;
  }
};

/// Below, p and q are an event's shares of the test's and the train's weight.
struct Metrics {
  /// 100 times the sum of min(p, q).
  double overlap = 0;
  /// The share of the test's events that the train has.
  double static_coverage = 0;
  /// The sum of p over those events.
  double dynamic_coverage = 0;
  /// The cosine of the two vectors.
  double similarity = 0;
  /// The sum of p log2(p / q), with 1e-30 for a q of 0.
  double relative_entropy = 0;
};

/// All are 0 if the test profile has no weight.
Metrics measure(std::span<const EventWeights> events);

}  // namespace refprof

// Student's intervals on the logarithms of times.
#include "features/run/speed_ratio.h"

#include <array>
#include <cmath>

namespace refprof {
namespace {

/// The 97.5% quantile of Student's t: from a table, or else a series that is within 0.1%.
double student_quantile(size_t freedom) {
  constexpr std::array kFirst{12.706, 4.303, 3.182, 2.776};
  if (freedom <= kFirst.size()) return kFirst[freedom - 1];
  const auto n = static_cast<double>(freedom);
  return 1.95996 + (2.37227 + (2.82250 + 2.55585 / n) / n) / n;
}

struct Spread {
  double mean = 0;
  /// The sum of the squared distances from the mean.
  double squares = 0;
};

template <typename Value>
Spread spread_of(size_t rounds, Value in_round) {
  Spread spread;
  for (size_t round = 0; round < rounds; ++round)
    spread.mean += in_round(round) / static_cast<double>(rounds);
  for (size_t round = 0; round < rounds; ++round)
    spread.squares += std::pow(in_round(round) - spread.mean, 2);
  return spread;
}

SpeedRatio ratio_of(const Spread& logs, size_t freedom, size_t rounds) {
  const double margin =
      student_quantile(freedom) * std::sqrt(logs.squares / static_cast<double>(freedom * rounds));
  return {std::exp(logs.mean), std::exp(logs.mean - margin), std::exp(logs.mean + margin)};
}

}  // namespace

SpeedRatio paired_ratio(Times base, Times other) {
  const size_t rounds = base.size();
  return ratio_of(spread_of(rounds, [&](size_t it) { return std::log(base[it] / other[it]); }),
                  rounds - 1, rounds);
}

// If each run has the variance v, a ratio to the mean of two has 1.5 v, and one between the two has
// 2 v. They are independent, so their squares can be pooled.
SpeedRatio ratio_against_both(Times base, Times base_again, Times other) {
  const size_t rounds = base.size();
  Spread logs = spread_of(rounds, [&](size_t it) {
    return std::log(std::sqrt(base[it] * base_again[it]) / other[it]);
  });
  logs.squares += 0.75 * spread_of(rounds, [&](size_t it) {
                           return std::log(base[it] / base_again[it]);
                         }).squares;
  return ratio_of(logs, 2 * (rounds - 1), rounds);
}

}  // namespace refprof

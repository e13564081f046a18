// The search and the intervals on made-up times, whose truth is known.
#include "features/tune/search.h"

#include <gmock/gmock.h>

#include <random>

#include "features/run/speed_ratio.h"

namespace refprof {
namespace {

/// A plain run takes a second. The second set of pools is the best alone, but does not mix with
/// prefetching, and the second allocator is quick and wrong.
class MadeUpProgram final : public Stopwatch {
 public:
  MadeUpProgram(uint32_t seed, double seconds) : left(seconds), random_(seed) {}

  static double true_seconds(const Mix& mix) {
    const double loops = mix[kLoopsPart] == 0   ? 1
                         : mix[kPoolsPart] != 0 ? 1.1
                                                : std::array{0.7, 0.9, 0.6}[mix[kDistancePart]];
    return loops * std::array{1.0, 1.3, 0.65}[mix[kPoolsPart]] * (mix[kPagesPart] != 0 ? 0.85 : 1) *
           std::array{1.0, 1.1, 0.2}[mix[kAllocatorPart]];
  }
  std::optional<double> seconds_of(const Mix& mix) override {
    const double seconds = true_seconds(mix) * (1 + std::exponential_distribution(25.0)(random_));
    left -= seconds;
    ++runs[mix];
    return mix[kAllocatorPart] != 2 ? std::optional(seconds) : std::nullopt;
  }
  double seconds_left() const override { return left; }

  Mix search() {
    return search_mixes(*this, 1,
                        {only(kLoopsPart, 1), only(kPoolsPart, 1), only(kPagesPart, 1),
                         only(kAllocatorPart, 1), only(kPoolsPart, 2), only(kAllocatorPart, 2)},
                        {})
        .best;
  }

  double left;
  std::map<Mix, int> runs;

 private:
  std::mt19937 random_;
};

TEST(Search, ComesCloseToTheBestMixAndDropsLosersEarly) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    MadeUpProgram program(seed, 100);
    const Mix best = program.search();
    EXPECT_NE(best[kAllocatorPart], 2);
    EXPECT_LT(MadeUpProgram::true_seconds(best), 0.6) << seed;
    EXPECT_LE(program.runs[only(kPoolsPart, 1)], 3);
    EXPECT_EQ(program.runs[only(kAllocatorPart, 2)], 1);
  }
}

TEST(Search, KeepsToAnyBudget) {
  for (uint32_t seconds = 0; seconds < 40; ++seconds) {
    MadeUpProgram program(seconds, seconds);
    EXPECT_NE(program.search()[kAllocatorPart], 2);
    EXPECT_GT(program.left, -1.6);
  }
}

TEST(SpeedRatio, HasAnIntervalThatHoldsTheTruthNineteenTimesInTwenty) {
  std::mt19937 random(1);
  std::lognormal_distribution noise(0.0, 0.1);
  int holds = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    std::array<std::vector<double>, 3> times;
    for (int round = 0; round < 4; ++round) {
      const double drift = noise(random);
      for (size_t series = 0; series < 3; ++series)
        times[series].push_back(drift * noise(random) / (series == 2 ? 1.5 : 1));
    }
    const SpeedRatio found = ratio_against_both(times[0], times[1], times[2]);
    holds += found.low <= 1.5 && 1.5 <= found.high ? 1 : 0;
  }
  EXPECT_NEAR(holds, 3800, 50);
}

}  // namespace
}  // namespace refprof

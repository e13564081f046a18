// The governor on a made-up clock, against the time that always choosing right would take.
#include "pools/prefetch/governor.h"

#include <gmock/gmock.h>

#include <random>

namespace refprof::prefetch {
namespace {

class MadeUpLoop : public testing::Test {
 protected:
  /// Ticks for a visit. The loop is entered once in `visits_in_entry`, and its streams need
  /// `visits_to_learn` before they help. Returns the mean ticks of a visit.
  double run(double plain, double hooked, int64_t visits, int32_t visits_in_entry = 100) {
    const double start = now;
    for (int64_t left = visits; left > 0;) {
      if (due == 0) {
        const Order order =
            governor.next({static_cast<uint64_t>(now), entries, visits_to_learn > 0}, 0, tally);
        version = order.version;
        due = int64_t{order.length} * (version == Version::plain ? visits_in_entry : 1) + 1;
        entries = order.length / visits_in_entry;
      }
      const int64_t done = std::min({due, left, int64_t{1} << 16});
      const double with_hook = visits_to_learn > 0 ? plain * 1.04 : hooked;
      const double ticks =
          version == Version::hooked ? with_hook : plain + (version == Version::counted ? 1 : 0);
      now += ticks * static_cast<double>(done) * std::uniform_real_distribution(0.97, 1.03)(random);
      visits_to_learn -= version == Version::hooked ? done : 0;
      due -= done;
      left -= done;
    }
    return (now - start) / static_cast<double>(visits);
  }

  Governor governor{};
  LoopTally tally{};
  std::mt19937 random{1};
  double now = 1e12;
  Version version{};
  int64_t due = 0;
  int32_t entries = 0;
  int64_t visits_to_learn = 0;
};

TEST_F(MadeUpLoop, KeepsPrefetchingThatPays) {
  EXPECT_LT(run(200, 40, 100'000'000), 40 * 1.03);
  EXPECT_NEAR(
      static_cast<double>(tally.check_scores) / static_cast<double>(tally.checks * kWholeScore),
      0.8, 0.02);
}

TEST_F(MadeUpLoop, LosesLittleWhereItDoesNot) {
  EXPECT_LT(run(4, 12, 1'000'000'000), 4 * 1.03);
  EXPECT_LT(run(200, 230, 100'000'000), 200 * 1.03);
}

TEST_F(MadeUpLoop, FollowsTheInputBothWays) {
  for (int turn = 0; turn < 3; ++turn) {
    EXPECT_LT(run(10, 20, 200'000'000), 10 * 1.05);
    EXPECT_LT(run(200, 40, 200'000'000), 40 * 1.3);
  }
}

TEST_F(MadeUpLoop, WaitsForALongFirstLap) {
  visits_to_learn = 5'000'000;
  run(300, 50, 20'000'000);
  EXPECT_LT(run(300, 50, 10'000'000), 55);
}

TEST_F(MadeUpLoop, IsHopelessOnlyIfItLosesAndIsEnteredAllTheTime) {
  run(20, 30, 50'000'000, 1000);
  EXPECT_FALSE(governor.is_hopeless());
  bool was_hopeless = false;
  for (int turn = 0; turn < 500; ++turn) {
    run(20, 30, 100'000, 1);
    was_hopeless |= governor.is_hopeless();
  }
  EXPECT_TRUE(was_hopeless);
}

}  // namespace
}  // namespace refprof::prefetch

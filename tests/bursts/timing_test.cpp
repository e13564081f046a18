// Estimates from bursts, against a machine that is given all of the run and against plain counting.
#include <gtest/gtest.h>

#include <random>

#include "analysis/replay/replay.h"
#include "bursts/generated_run.h"
#include "features/advise/repeats.h"
#include "replay/first_pass.h"
#include "support/pausing_source.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

/// Loads from random lines of one table. Returns the time from bursts over that of the whole run.
double estimate_over_truth(uint64_t lines) {
  constexpr uint64_t kTable = uint64_t{1} << 32;
  const HierarchyShape machine = as_typical_server(parse_hierarchy("4k,8,64+16k,8,64+8m,16,64"));
  std::minstd_rand random(1);
  std::vector<Access> loads(1'000'000);
  TimedMachine whole(machine);
  double whole_ns = 0;
  for (Access& load : loads) {
    load = {0, kTable + random() % lines * 64};
    whole_ns += to_ns(whole.access({load.address, 8, 0}));
  }
  const auto run = std::make_shared<GeneratedRun>([&](EventSink& sink) {
    TestTrace::of_program()
        .add(AccessPoint{TestTrace::kCode, 8})
        .allocate(kTable, lines * 64)
        .play(sink);
    sink.on_accesses(loads);
  });
  Progress unseen;
  Recording recording(std::make_shared<PausingSource>(run), for_replays({}, machine, {16, 1500}),
                      unseen);
  read_for_replay(recording);
  EXPECT_EQ(recording.bursts().bursts, 16);
  return Replay(recording).time("", {{machine}}).front().ns / whole_ns;
}

TEST(ColdStarts, AreNoMissesIfTheDataFitsTheCacheThoughNoBurstSeesMuchOfIt) {
  EXPECT_NEAR(estimate_over_truth(12'000), 1, 0.35);
}

TEST(ColdStarts, HideNoMissesIfTheDataDoesNotFit) {
  EXPECT_NEAR(estimate_over_truth(1 << 20), 1, 0.2);
}

TEST(UnseenRepeats, RecoverHowOftenTheWholeRunMeetsANode) {
  const BurstSummary kept{.bursts = 32, .share = 0.02};
  std::mt19937 random(1);
  for (const int meetings : {1, 5, 60, 1000}) {
    double sightings = 0;
    double sighted = 0;
    std::binomial_distribution<int> bursts_of_a_node(meetings, kept.share);
    for (int node = 0; node < 50'000; ++node) {
      const int bursts = bursts_of_a_node(random);
      sightings += bursts;
      sighted += bursts > 0 ? 1 : 0;
    }
    const double mean = sightings / sighted;
    EXPECT_NEAR(mean * unseen_repeats(mean, kept) / meetings, 1, 0.1) << meetings;
  }
}

}  // namespace
}  // namespace refprof

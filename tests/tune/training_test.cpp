// `tune` within the test's own process, so that the sanitizers watch its search.

#include "features/tune/tuner.h"

#include <gmock/gmock.h>

#include "input/record/record.h"
#include "replay/first_pass.h"
#include "support/test_trace.h"

namespace refprof {
namespace {

Tuning tuning_of(const std::vector<std::string>& command) {
  Progress unseen;
  return tune_sources(std::vector{live_program({{command}})}, {},
                      {parse_hierarchy("32k,8,64+512k,8,64")}, unseen);
}

TEST(Training, GivesEachListOfTheBookItsOwnPlace) {
  const Tuning tuning = tuning_of({EXAMPLES "book", "1600", "16", "8"});
  const TunedPool& pool = tuning.pools.at(0);
  EXPECT_EQ(pool.contexts.at(0).origin.allocations, 1600);
  EXPECT_GT(pool.closeness, 0.6);
  EXPECT_LT(pool.plain_closeness, 0.4);
  EXPECT_GT(tuning.gain, 1.1);
}

TEST(Training, PlansNothingForOneLargeArray) {
  const Tuning tuning = tuning_of({EXAMPLES "particles", "2000", "4"});
  EXPECT_GT(tuning.allocations, 0);
  EXPECT_THAT(tuning.pools, testing::IsEmpty());
}

TEST(Training, SkippedAllocationsCostNoTime) {
  TestTrace trace = TestTrace::of_program().walk_list(2000, 1);
  for (int load = 0; load < 1000; ++load) trace.load(TestTrace::kCode + 64, TestTrace::kGlobals);
  const HierarchyShape machine = parse_hierarchy("32k,8,64+512k,8,64");
  Progress unseen;
  Recording recording(trace.source(), for_replays({.skip = 4100}, machine), unseen);
  read_for_replay(recording);
  TrainingRun run(recording, std::vector<GroupId>(recording.facts().objects.contexts().size()), 1,
                  machine);
  EXPECT_THAT(run.gains_of(std::vector<Design>{{.pools = {{PoolMember()}}}}),
              testing::ElementsAre(1.0));
  EXPECT_EQ(run.time_share(GroupId()), 0);
}

}  // namespace
}  // namespace refprof

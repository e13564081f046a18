// `tune` within the test's own process, so that the sanitizers watch its search.

#include "features/tune/tuner.h"

#include <gmock/gmock.h>

#include "input/record/record.h"

namespace refprof {
namespace {

Tuning tuning_of(const std::vector<std::string>& command) {
  Progress unseen;
  return tune_sources(std::vector{live_program({command})}, {},
                      {parse_hierarchy("32k,8,64+512k,8,64")}, unseen)
      .tuning.value_or(Tuning());
}

TEST(Training, GivesEachListOfTheBookItsOwnPlace) {
  const Tuning tuning = tuning_of({EXAMPLES "book", "1600", "16", "8"});
  const TunedPool& pool = tuning.pools.at(0);
  EXPECT_EQ(pool.contexts.at(0).origin.allocations, 1600);
  EXPECT_GT(pool.closeness, 0.8);
  EXPECT_LT(pool.plain_closeness, 0.4);
  EXPECT_GT(tuning.gain, 1.1);
}

TEST(Training, PlansNothingForOneLargeArray) {
  const Tuning tuning = tuning_of({EXAMPLES "particles", "2000", "4"});
  EXPECT_GT(tuning.allocations, 0);
  EXPECT_THAT(tuning.pools, testing::IsEmpty());
}

}  // namespace
}  // namespace refprof

// `advise` within the test's own process, so that the sanitizers watch each kind of change.

#include "features/advise/adviser.h"

#include <gmock/gmock.h>

#include "input/record/record.h"

namespace refprof {
namespace {

Advice advice_on(const std::vector<std::string>& command) {
  Progress unseen;
  return advise(std::vector{live_program({command})}, {},
                {parse_hierarchy("4k,8,64+16k,8,64+32k,8,64")}, unseen);
}

TEST(Adviser, PoolsTheListsOfTheBookAndPrefetchesOnlyWhereItsStreamsRepeat) {
  const Advice advice = advice_on({EXAMPLES "book", "1600", "16", "8"});
  const Finding& best = advice.findings.at(0);
  EXPECT_EQ(best.change, (Change{FieldChange::split, Placement::by_instance}));
  EXPECT_EQ(advice.traversals[best.traversal].instances, 16);
  EXPECT_THAT(advice.traversals[best.traversal].signatures, testing::Not(testing::IsEmpty()));
  for (const Finding& finding : advice.findings) {
    if (finding.change.prefetch_distance != 0) {
      EXPECT_EQ(finding.traversal, best.traversal);
    }
    EXPECT_EQ(finding.tune_suffices, finding.change == Change{.placement = Placement::by_instance});
  }
}

TEST(Adviser, CopiesATreeInTheOrderOfItsVisits) {
  EXPECT_EQ(advice_on({EXAMPLES "tree", "1500", "10"}).findings.at(0).change,
            (Change{FieldChange::split, Placement::by_visit}));
}

TEST(Adviser, SplitsAnArrayOfStructs) {
  EXPECT_EQ(advice_on({EXAMPLES "particles", "2000", "10"}).findings.at(0).change,
            Change{FieldChange::split});
}

}  // namespace
}  // namespace refprof

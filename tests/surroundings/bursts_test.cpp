// `record --sample` on programs that run natively between their bursts.
#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::HasSubstr;
using testing::Not;

using Bursts = Marks;

TEST_F(Bursts, EveryAllocationIsSeenAndFewReferences) {
  EXPECT_THAT(record({"--sample", "2%", "--burst", "20k"}, {kWorker, "churn", "300000"}),
              Not(HasSubstr("natively")));
  const nlohmann::json sampled = report();
  EXPECT_EQ(sampled.at("sampled"), true);
  EXPECT_GT(marks(), 0);
  EXPECT_LT(marks(), 300'000 * 100 / 2);
  EXPECT_THAT(sampled.at("origins").dump(), HasSubstr(R"("allocations":300000)"));
}

TEST_F(Bursts, NoSystemCallIsCutShort) {
  for (const Words& options : {Words{}, Words{"--sample", "10%", "--burst", "1k"}})
    EXPECT_THAT(record(options, {kWorker, "write"}), HasSubstr("wrote"));
}

}  // namespace
}  // namespace refprof

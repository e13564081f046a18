// `compare` and `merge`, as a user runs them.
#include <fmt/core.h>

#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

class Comparing : public testing::Test, protected Workspace {
 protected:
  /// The paper's first table, as 0.csv to 4.csv.
  Comparing() {
    const std::vector<std::array<int, 4>> counts{{250, 250, 250, 250},
                                                 {1500, 500, 10, 0},
                                                 {300, 150, 10, 0},
                                                 {0, 0, 400, 450},
                                                 {400, 500, 600, 0}};
    for (size_t index = 0; index < counts.size(); ++index) {
      const auto [a, b, c, d] = counts[index];
      write(fmt::format("{}.csv", index),
            fmt::format("event,count\na,{}\nb,{}\nc,{}\nd,{}\n", a, b, c, d));
    }
  }

  void profile_list(const std::string& name, uint64_t pc_offset) const {
    TestTrace::of_program().walk_list(100, 4, TestTrace::kCode + pc_offset).save(path("t"));
    output({"analyze", "t", "-o", name});
  }
};

TEST_F(Comparing, GivesThePapersSecondTable) {
  struct Row {
    int test;
    int train;
    std::array<double, 5> values;
  };
  // Worked out to four places; the paper prints 0.42 for the three dynamic coverages of 400 / 850.
  const std::vector<Row> rows{{0, 1, {0.7500, 0.7500, 0.6356, 25.4346, 50.3731}},
                              {0, 2, {0.7500, 0.7500, 0.6854, 24.8537, 52.1739}},
                              {0, 3, {0.5000, 0.5000, 0.7059, 48.3302, 50.0000}},
                              {0, 4, {0.7500, 0.7500, 0.8547, 24.1179, 75.0000}},
                              {1, 0, {1.0000, 1.0000, 0.6356, 1.1475, 50.3731}},
                              {1, 2, {1.0000, 1.0000, 0.9897, 0.0374, 90.5905}},
                              {1, 3, {0.3333, 0.0050, 0.0042, 98.3150, 0.4975}},
                              {1, 4, {1.0000, 1.0000, 0.6169, 0.9714, 52.0398}},
                              {2, 0, {1.0000, 1.0000, 0.6854, 0.9506, 52.1739}},
                              {2, 1, {1.0000, 1.0000, 0.9897, 0.0468, 90.5905}},
                              {2, 3, {0.3333, 0.0217, 0.0198, 96.4656, 2.1739}},
                              {2, 4, {1.0000, 1.0000, 0.6826, 0.7398, 61.4493}},
                              {3, 0, {1.0000, 1.0000, 0.7059, 1.0025, 50.0000}},
                              {3, 1, {0.5000, 0.4706, 0.0042, 55.3630, 0.4975}},
                              {3, 2, {0.5000, 0.4706, 0.0198, 54.3619, 2.1739}},
                              {3, 4, {0.5000, 0.4706, 0.4543, 52.3846, 40.0000}},
                              {4, 0, {1.0000, 1.0000, 0.8547, 0.4344, 75.0000}},
                              {4, 1, {1.0000, 1.0000, 0.6169, 2.2765, 52.0398}},
                              {4, 2, {1.0000, 1.0000, 0.6826, 1.3472, 61.4493}},
                              {4, 3, {0.3333, 0.4000, 0.4543, 58.6641, 40.0000}}};
  const std::array keys{"/static_coverage", "/dynamic_coverage", "/similarity", "/relative_entropy",
                        "/overlap/exact"};
  for (const Row& row : rows) {
    const nlohmann::json result =
        json({"compare", fmt::format("{}.csv", row.test), fmt::format("{}.csv", row.train)});
    for (size_t key = 0; key < keys.size(); ++key) {
      EXPECT_NEAR(result.at(nlohmann::json::json_pointer(keys[key])).get<double>(), row.values[key],
                  1e-4)
          << row.test << " by " << row.train << keys[key];
    }
  }
}

TEST_F(Comparing, GatesOnTheChosenOverlap) {
  EXPECT_TRUE(run({"compare", "0.csv", "4.csv", "--fail-under", "75"}).status.succeeded());
  const CapturedRun failed = run({"compare", "0.csv", "4.csv", "--fail-under", "75.1"});
  EXPECT_EQ(failed.status.code, 1);
  EXPECT_THAT(failed.out, HasAll({"75.0%", "new #1", "  d\n"}));
  EXPECT_THAT(failed.err, HasAll({"75%", "under 75.1%"}));
  EXPECT_THAT(run({"compare", "0.csv", "4.csv", "--fail-under", "101"}), IsRefusal({"0 to 100"}));
}

TEST_F(Comparing, SeveralTrainProfilesAreTheirScaledMerge) {
  const nlohmann::json direct = json({"compare", "0.csv", "1.csv", "3.csv"}).at("overlap");
  // The shares of the train are 37.3, 12.4, 23.8 and 26.5.
  EXPECT_NEAR(direct.at("exact").get<double>(), 25 + 12.4378 + 23.7782 + 25, 1e-3);
  for (const char* name : {"m.refprof", "m.csv"}) {
    output({"merge", "-o", name, "1.csv", "3.csv"});
    EXPECT_EQ(json({"compare", "0.csv", name}).at("overlap"), direct) << name;
  }
  output({"merge", "--force", "--unscaled", "-o", "m.csv", "1.csv", "3.csv"});
  EXPECT_EQ(read("m.csv"), "event,count\na,1500\nb,500\nd,450\nc,410\n");
  EXPECT_THAT(output({"report", "m.csv", "--top", "1"}), HasAll({"52.4%  a\n", "3 others"}));
}

TEST_F(Comparing, AMergedProfileIsLikeAnyOther) {
  profile_list("a.refprof", 0x10);
  profile_list("b.refprof", 0x100);
  output({"merge", "--force", "--weights", "3,1", "-o", "b.refprof", "a.refprof", "b.refprof"});
  const nlohmann::json report = json({"report", "b.refprof"});
  EXPECT_EQ(report.at("references"), 1600);
  EXPECT_EQ(report.at("runs").size(), 2);
  EXPECT_THAT(output({"report", "b.refprof"}), HasAll({"in 1 of 2 runs"}));
  const nlohmann::json result = json({"compare", "a.refprof", "b.refprof"});
  EXPECT_EQ(result.at("overlap").at("exact"), 75);
  EXPECT_NEAR(result.at("lost").at("train_share").get<double>(), 25, 1e-9);
  EXPECT_EQ(result.at("lost_overlap").at("proportions"), 25);
}

TEST_F(Comparing, KeepsSignaturesAndPlainEventsApart) {
  profile_list("a.refprof", 0x10);
  EXPECT_THAT(run({"compare", "a.refprof", "0.csv"}), IsRefusal({"a.refprof", "0.csv", "plain"}));
  EXPECT_THAT(run({"merge", "-o", "m.csv", "a.refprof"}), IsRefusal({"m.csv", "cannot hold"}));
}

}  // namespace
}  // namespace refprof

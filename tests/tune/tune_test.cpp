// `tune` on real programs, and its plans under `run`.

#include <fmt/core.h>

#include "features/run/plan_file.h"
#include "input/record/record.h"
#include "support/test_trace.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kShapes = TUNE_PROGRAMS "tune_shapes";

class Tune : public testing::Test, protected Workspace {
 protected:
  nlohmann::json tune(Words words) const {
    words.insert(words.begin(),
                 {"tune", "--no-measure", "-o", "plan", "--cache", "32k,8,64+512k,8,64+8M,16,64"});
    return json(words);
  }
  void record(const std::string& trace, Words words) const {
    words.insert(words.begin(), {"record", "-o", "/dev/null", "--trace", trace});
    output(words);
  }
  /// On an input that is larger than any in training.
  int percent_of_near_links(const char* mode) const {
    return std::stoi(output({"run", "--plan", "plan", "--", kShapes, mode, "30000"}));
  }
};

TEST(Registers, AreRecordedOnRequest) {
  for (const bool wanted : {true, false}) {
    TestTrace trace;
    record_program({.command = {{TUNE_PROGRAMS "tune_registers"}}, .detail = {.registers = wanted}},
                   trace);
    std::vector<Allocation> blocks;
    for (const TestTrace::Step& step : trace.steps()) {
      if (const auto* block = std::get_if<Allocation>(std::get_if<Event>(&step)))
        blocks.push_back(*block);
    }
    ASSERT_EQ(blocks.size(), 1U);
    const std::vector<uint64_t>& hints = blocks.front().hints;
    ASSERT_EQ(hints.size(), wanted ? 16U : 0U);
    if (!wanted) continue;
    for (size_t index = 1; index < 7; ++index) EXPECT_EQ(hints[index], hints[0] + index);
    // Plain numbers are tokens, which tell only which of them are equal.
    EXPECT_NE(hints[7], 8U);
    EXPECT_EQ(hints[7], hints[8]);
    EXPECT_NE(hints[8], hints[9]);
    EXPECT_EQ(hints[10], 0U);
  }
}

TEST_F(Tune, SeparatesListsThatAreBuiltThroughAWrapper) {
  const nlohmann::json result = tune({"--", kShapes, "lists", "4000"});
  ASSERT_EQ(result.at("pools").size(), 1U) << result;
  const nlohmann::json& pool = result.at("pools").at(0);
  EXPECT_EQ(pool.at("kind"), "by-owner");
  EXPECT_EQ(pool.at("contexts").at(0).at("calls"), 2);
  EXPECT_EQ(pool.at("contexts").at(0).at("allocations"), 4000);
  EXPECT_THAT(read("plan"), HasAll({"refprof-plan 2", "The owner is in", "shapes.c"}));
  EXPECT_EQ(run_and_capture({{kShapes, "lists", "30000"}}).out, "0\n");
  EXPECT_GE(percent_of_near_links("lists"), 95);
}

TEST_F(Tune, PoolsBothTheNodesAndThePayloadsOfOneList) {
  const nlohmann::json result = tune({"--", kShapes, "pairs", "4000"});
  size_t contexts = 0;
  for (const nlohmann::json& pool : result.at("pools")) {
    EXPECT_NE(pool.at("kind"), "by-owner");
    contexts += pool.at("contexts").size();
  }
  EXPECT_EQ(contexts, 2U) << result;
  EXPECT_GE(percent_of_near_links("pairs"), 95);
}

TEST_F(Tune, SharesAPoolAmongCallsThatFeedTheSameLists) {
  const nlohmann::json result = tune({"--", kShapes, "two-calls", "16000"});
  ASSERT_EQ(result.at("pools").size(), 1U) << result;
  EXPECT_EQ(result.at("pools").at(0).at("contexts").size(), 2U);
  EXPECT_GE(percent_of_near_links("two-calls"), 95);
}

TEST_F(Tune, LooksInsideANewThatNoLibraryCanReplace) {
  const nlohmann::json result = tune({"--", TUNE_PROGRAMS "tune_own_new", "10000", "50", "10"});
  EXPECT_EQ(result.at("pools").at(0).at("kind"), "by-owner");
  const Plan plan = read_plan(path("plan"));
  const uint64_t offset = plan.pools.at(0).contexts.at(0).calls.at(0).return_offset;
  EXPECT_THAT(run_and_capture(
                  {{"addr2line", "-fe", TUNE_PROGRAMS "tune_own_new", fmt::format("{:x}", offset)}})
                  .out,
              testing::StartsWith("_Znwm"));
}

TEST_F(Tune, SaysWhenNothingCanBeGained) {
  EXPECT_THAT(output({"tune", "--no-measure", "-o", "plan", "--", kShapes, "array", "10"}),
              HasAll({"The plan is empty"}));
  EXPECT_THAT(read_plan(path("plan")).pools, IsEmpty());
  const CapturedRun ran = run({"run", "--plan", "plan", "--", kShapes, "array", "10"});
  EXPECT_EQ(ran.out + ran.err, "0\n");
}

TEST_F(Tune, TakesSeveralTracesOfOneBuild) {
  record("a", {"--registers", "--", kShapes, "lists", "3000"});
  record("b", {"--registers", "--", kShapes, "pairs", "2000"});
  EXPECT_THAT(tune({"a", "b"}).at("inputs"), ElementsAre("a", "b"));
  EXPECT_GE(percent_of_near_links("lists"), 95);
  EXPECT_GE(percent_of_near_links("pairs"), 95);

  record("other", {"--", TUNE_PROGRAMS "tune_registers"});
  EXPECT_THAT(run({"tune", "-o", "new", "a", "other"}), IsRefusal({"not of one program"}));
  EXPECT_THAT(files(), ElementsAre("a", "b", "other", "plan"));
}

TEST_F(Tune, SaysWhatATraceWithoutRegistersLacks) {
  record("a", {"--", kShapes, "lists", "3000"});
  const nlohmann::json result = tune({"a"});
  EXPECT_EQ(result.at("pools").at(0).at("kind"), "by-site");
  EXPECT_THAT(result.at("notes").dump(), HasAll({"--registers"}));
}

TEST_F(Tune, ShrinksACacheToNoLessThanOneLine) {
  const CapturedRun ran = run(
      {"tune", "--no-measure", "-o", "plan", "--cache", "4M,4,1M", "--", kShapes, "lists", "100"});
  EXPECT_TRUE(ran.status.succeeded()) << ran.status.describe() << ran.err;
}

TEST_F(Tune, RefusesAStaticProgram) {
  const CapturedRun ran =
      run({"tune", "-o", "plan", "--", TUNE_PROGRAMS "tune_static_shapes", "lists", "9"});
  EXPECT_EQ(ran.status.code, 2);
  EXPECT_THAT(ran.err, HasAll({"tune_static_shapes is statically linked"}));
  EXPECT_THAT(files(), IsEmpty());
}

TEST_F(Tune, IsNamedByAdviceThatNeedsNoChangeToTheSource) {
  const nlohmann::json advice = json({"advise", "--cache", "8k,8,64+32k,8,64+128k,8,64", "--",
                                      EXAMPLES "book", "6400", "64", "8"});
  size_t tunable = 0;
  for (const nlohmann::json& finding : advice.at("findings")) {
    if (!finding.at("tune_suffices")) continue;
    EXPECT_THAT(finding.at("kinds"), ElementsAre("co-allocate"));
    tunable += finding.at("placement") == "by-instance" ? 1 : 0;
  }
  EXPECT_GE(tunable, 1U);
}

TEST_F(Tune, IsNamedForAPoolBySiteAlsoWithoutRegisters) {
  record("a", {"--", EXAMPLES "book", "5000", "2", "8"});
  const nlohmann::json advice = json({"advise", "--cache", "8k,8,64+32k,8,64+128k,8,64", "a"});
  EXPECT_THAT(advice.at("notes").dump(), HasAll({"--registers"}));
  size_t by_site = 0;
  for (const nlohmann::json& finding : advice.at("findings")) {
    if (finding.at("kinds").size() != 1 || finding.at("placement") != "by-site") continue;
    EXPECT_EQ(finding.at("tune_suffices"), true);
    ++by_site;
  }
  EXPECT_GE(by_site, 1U) << advice.at("findings");
}

}  // namespace
}  // namespace refprof

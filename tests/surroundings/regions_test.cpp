// Recording only part of a run, as chosen by function names or by annotations.
#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::HasSubstr;

using Regions = Marks;

TEST_F(Regions, FunctionsTurnRecordingOnAndOff) {
  const std::map<Words, int> counts{
      {Words{}, 5533},
      {Words{"--start-at", "begin"}, 5532},
      {Words{"--stop-at", "work::end"}, 11},
      {Words{"--start-at", "_ZN4work5beginEv", "--stop-at", "end()"}, 30},
      {Words{"--start-at", "begin", "--stop-at", "begin"}, 5521},
      {Words{"--inside", "Solver::run"}, 500}};
  for (const auto& [options, count] : counts) {
    record(options, {kSubject, "phases"});
    EXPECT_EQ(marks(), count) << shell_quote(options);
  }
}

TEST_F(Regions, AFunctionThatNeverRunsIsNamed) {
  EXPECT_THAT(record({"--start-at", "egin"}, {kSubject, "phases"}),
              HasAll({"--start-at egin", "no module has"}));
  EXPECT_EQ(report().at("references"), 0);
  EXPECT_THAT(record({"--inside", "begin"}, {kSubject, "unused"}), HasSubstr("never called"));
}

TEST_F(Regions, AnnotationsNeedNoFlagAndSurviveStripping) {
  EXPECT_TRUE(run_and_capture({{SURROUNDINGS_PROGRAMS "annotated"}}).status.succeeded());
  ASSERT_TRUE(
      run_and_capture({{"strip", "-o", path("stripped"), SURROUNDINGS_PROGRAMS "annotated"}})
          .status.succeeded());
  record({}, {"./stripped"});
  EXPECT_EQ(report().at("references"), 500);
  record({"--whole-run"}, {SURROUNDINGS_PROGRAMS "annotated"});
  EXPECT_EQ(marks(), 5500);
  record({}, {SURROUNDINGS_PROGRAMS "unannotated"});
  EXPECT_EQ(marks(), 5500);
  EXPECT_THAT(record({}, {SURROUNDINGS_PROGRAMS "annotated", "never"}), HasAll({"no references"}));
}

TEST_F(Regions, NoStreamOrEdgeCrossesAGap) {
  record({"--trace", "trace"}, {SURROUNDINGS_PROGRAMS "annotated"});
  for (const char* engine : {"anchored", "sequitur"}) {
    output({"analyze", "trace", "--engine", engine, "-o", "profile"});
    const nlohmann::json signatures = report().at("signatures");
    ASSERT_EQ(signatures.size(), 1U) << engine;
    EXPECT_EQ(signatures.at(0).at("length"), 10);
    EXPECT_EQ(signatures.at(0).at("heat"), 500);
    EXPECT_THAT(json({"flow", "profile"}).at("edges"), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace refprof

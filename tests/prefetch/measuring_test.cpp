// `tune` with the clock, on a program that sleeps, so that the machine's load cannot change the
// answer.
#include "cli/pipe.h"
#include "support/workspace.h"

namespace refprof {
namespace {

using testing::HasSubstr;

constexpr const char* kSleeper = PREFETCH_PROGRAMS "prefetch_sleeper";

class Measuring : public testing::Test, protected Workspace {
 protected:
  CapturedRun tune(const std::string& option, const char* mode) const {
    return run({"tune", "--format", "json", "-o", "plan", option, "--", kSleeper, mode}, "one\n");
  }
};

TEST_F(Measuring, KeepsWhatTheClockConfirmsAndGivesEveryRunTheSameInput) {
  const CapturedRun ran = tune("--budget=12s", "times");
  EXPECT_THAT(ran.err, testing::StartsWith("refprof: the program will run many times"));
  const auto result = nlohmann::json::parse(ran.out);
  const nlohmann::json& measured = result.at("measured");
  ASSERT_EQ(measured.at("confirmed"), true) << result;
  EXPECT_GT(measured.at("speedup").at("low"), 1);
  EXPECT_EQ(measured.at("output_check"), "without-numbers");
  EXPECT_THAT(result.at("allocator"), HasSubstr("mimalloc"));
  EXPECT_THAT(
      read("runs"),
      testing::MatchesRegex("(one\n){" + std::to_string(measured.at("runs").get<int>() + 1) + "}"));
  EXPECT_THAT(read("plan"), HasAll({"\nallocator ", "why \"Measured: "}));

  // A deployment needs only the two variables, and the program's children keep their own allocator.
  EXPECT_THAT(run_and_capture({{kSleeper, "tells"},
                               {{"LD_PRELOAD", POOLS_LIBRARY}, {"REFPROF_PLAN", "plan"}},
                               path("")}),
              testing::FieldsAre(ExitStatus(), "mimalloc\n", ""));
}

TEST_F(Measuring, DropsACandidateThatChangesTheOutput) {
  const auto result = nlohmann::json::parse(tune("--budget=10s", "tells").out);
  EXPECT_EQ(result.at("allocator"), nullptr);
  EXPECT_EQ(result.at("measured").at("candidates").at(0).at("flaw"), "differs");
}

TEST_F(Measuring, RunsOnceAndSaysUnprovenOnRequest) {
  const CapturedRun ran = tune("--no-measure", "quiet");
  EXPECT_EQ(nlohmann::json::parse(ran.out).at("proven"), false);
  EXPECT_THAT(ran.err, testing::Not(HasSubstr("many times")));
  EXPECT_EQ(read("runs"), "one\n");
  EXPECT_THAT(read("plan"), HasSubstr("unproven: --no-measure"));
}

TEST_F(Measuring, SaysWhyItCannotTime) {
  EXPECT_THAT(tune("--budget=1s", "quiet").out, HasSubstr("--budget"));
  write("once", "");
  EXPECT_THAT(output({"tune", "-o", "plan", "--", "rm", "once"}), HasSubstr("exit status 1"));
}

TEST_F(Measuring, TrustsNoProgramThatFailsNowAndThen) {
  const char* fails_in_third_run = "echo >>runs; sleep 0.06; test $(wc -l <runs) != 3";
  EXPECT_THAT(output({"tune", "-o", "plan", "--", "sh", "-c", fails_in_third_run}),
              HasAll({"unproven", "status"}));
}

TEST_F(Measuring, LeavesAnOpenPipeThatTheProgramDoesNotRead) {
  Pipe input;
  input.writer.write("for the next command");
  Command tuning = command({"tune", "-o", "plan", "--budget=2s", "--", "true"});
  tuning.descriptors = {{STDIN_FILENO, input.reader.descriptor()}};
  EXPECT_TRUE(Process(tuning).wait().succeeded());
  input.end_input();
  EXPECT_EQ(input.reader.read_to_end(), "for the next command");
}

}  // namespace
}  // namespace refprof

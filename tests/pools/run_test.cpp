// Tests `refprof run` as a user starts it.
#include <cmath>
#include <csignal>

#include "features/run/verification.h"
#include "pools/planned.h"

namespace refprof {
namespace {

namespace fs = std::filesystem;
using testing::FieldsAre;

class RunCommand : public testing::Test {
 protected:
  RunCommand() { Planner(subject).pool_at_site().save(here); }

  static Words words(const Words& program, Words options = {}) {
    options.insert(options.begin(), {"run", "--plan", "a.plan"});
    options.emplace_back("--");
    options.insert(options.end(), program.begin(), program.end());
    return options;
  }
  CapturedRun run(const Words& program) const { return here.run(words(program)); }
  CapturedRun verify(const Words& program, std::string_view input = {}) const {
    return here.run(words(program, {"--verify", "--runs", "2", "--format", "json"}), input);
  }

  const Workspace here;
  const std::string subject = built("pools_subject");
};

TEST_F(RunCommand, LeavesInputOutputAndStatusToTheProgram) {
  EXPECT_THAT(run({subject, "one", "7"}), FieldsAre(ExitStatus{7}, "one=1 ", ""));
  EXPECT_THAT(here.run(words({"sh", "-c", "cat; echo e >&2; kill $$"}), "in"),
              FieldsAre(ExitStatus{.signal = SIGTERM}, "in", "e\n"));
  EXPECT_THAT(here.run({"run", "--all-sites", "--", subject, "contexts"}),
              Prints("site=1 a=1 b=1 outer=1 "));
}

TEST_F(RunCommand, ReachesTheProgramThroughWrappers) {
  here.write("wrapper", "#!/bin/sh\ncd /\n\"$1\" one | cat\n");
  fs::permissions(here.path("wrapper"), fs::perms::owner_all);
  EXPECT_THAT(run({"./wrapper", subject}), Prints("one=1 "));
  EXPECT_THAT(run({"env", "A=1", "nice", subject, "one"}), Prints("one=1 "));
}

TEST_F(RunCommand, KeepsOtherPreloadsAndWorksFromAnyFolder) {
  const fs::path prefix = here.path("my tools: $LIB");
  fs::create_directories(prefix / "bin");
  fs::create_directories(prefix / "libexec/refprof");
  Command command = here.command(words({"sh", "-c", "$0 one; echo ${LD_PRELOAD#*:}", subject}));
  fs::copy(command.arguments[0], prefix / "bin");
  fs::copy(POOLS_LIBRARY, prefix / "libexec/refprof");
  command.arguments[0] = prefix / "bin/refprof";
  command.environment = {{"LD_PRELOAD", "libjemalloc.so.2"}, {"XDG_RUNTIME_DIR", here.path("")}};
  EXPECT_THAT(run_and_capture(command), Prints("one=1 libjemalloc.so.2\n"));
}

TEST_F(RunCommand, WarnsOnceAndRunsUnchangedIfThePlanCannotApply) {
  EXPECT_THAT(run({built("pools_static")}), WarnsOnce("alone=0 ", {"statically linked"}));
  EXPECT_THAT(run({built("pools_host")}), WarnsOnce("alone=0 ", {"pools_subject", "pools_host"}));
  fs::copy(built("pools_own_new"), here.path("pools_subject"));
  EXPECT_THAT(run({"./pools_subject", "one"}), WarnsOnce("one=0 ", {"another build"}));
  fs::copy(subject, here.path("copy"));
  EXPECT_THAT(run({"./copy", "one"}), Prints("one=1 "));
  fs::permissions(here.path("copy"), fs::perms::set_uid, fs::perm_options::add);
  EXPECT_THAT(run({"./copy", "one"}), WarnsOnce("one=0 ", {"setuid"}));
  here.write("a.plan", here.read("a.plan") + "pool\n");
  EXPECT_THAT(run({subject, "one"}), WarnsOnce("one=0 ", {"a.plan:9: ", "runs unchanged"}));
  fs::remove(here.path("a.plan"));
  EXPECT_THAT(run({subject, "one"}), WarnsOnce("one=0 ", {"a.plan", "No such file"}));
}

TEST_F(RunCommand, RefusesWhatItCannotDo) {
  EXPECT_THAT(run({}), IsRefusal({"after --"}));
  EXPECT_THAT(run({"./absent"}), IsRefusal({"./absent", "No such file"}));
  EXPECT_THAT(here.run({"run", "--", subject}), IsRefusal({"--plan"}));
  EXPECT_THAT(here.run(words({subject}, {"--runs", "3"})), IsRefusal({"--verify"}));
  EXPECT_THAT(here.run(words({subject}, {"--verify", "--runs", "1"})), IsRefusal({"2 or more"}));
  EXPECT_THAT(here.run(words({subject}, {"--verify", "-o", "a.plan"})), IsRefusal({"replace"}));
  EXPECT_THAT(verify({built("pools_static")}), IsRefusal({"statically", "nothing to verify"}));
}

TEST_F(RunCommand, VerifyInterleavesItsRunsAndGivesEachTheInput) {
  const Words program{"sh", "-c", "cat >> log; echo -n ${REFPROF_PLAN:+P} >> log"};
  const CapturedRun from_file = verify(program, "i");
  const auto result = nlohmann::json::parse(from_file.out);
  EXPECT_TRUE(from_file.status.succeeded());
  EXPECT_EQ(result.at("stdout"), "same");
  EXPECT_EQ(result.at("pooled").at("seconds").size(), 2U);
  EXPECT_EQ(here.read("log"), "iiiiPiiPi");

  Command piped = here.command(words(program, {"--verify", "--runs", "2"}));
  piped.arguments = {"sh", "-c", "rm log; printf p | " + shell_quote(piped.arguments)};
  EXPECT_THAT(run_and_capture(piped),
              Prints(testing::ContainsRegex("standard output +the same in every run")));
  EXPECT_EQ(here.read("log"), "ppppPppPp");
}

TEST_F(RunCommand, VerifyTellsAMismatchFromOutputThatAlwaysVaries) {
  const auto outcome = [&](const Words& program) {
    const CapturedRun done = verify(program);
    const auto result = nlohmann::json::parse(done.out);
    return std::make_tuple(done.status.code, result.at("stdout"), result.at("stderr"),
                           result.at("exit_status"));
  };
  EXPECT_THAT(outcome({subject, "one"}), FieldsAre(1, "differs", "same", "same"));
  EXPECT_THAT(outcome({"sh", "-c", "echo $$; echo $REFPROF_PLAN >&2; test $REFPROF_PLAN"}),
              FieldsAre(1, "varies", "differs", "differs"));
  EXPECT_THAT(outcome({"sh", "-c", "echo $$"}), FieldsAre(0, "varies", "same", "same"));
  // The library's own warning is a note, and no output of the program's.
  fs::copy(built("pools_own_new"), here.path("pools_subject"));
  EXPECT_THAT(verify({"env", "./pools_subject", "one"}), Prints(HasAll({"another build"})));
}

TEST_F(RunCommand, VerifyMeasuresTheProgramsMemoryAndNotItsOwn) {
  const auto peaks = nlohmann::json::parse(
      verify({"sh", "-c", "test $REFPROF_PLAN && perl -e 'vec($x, 40e6, 8) = 1'; true"}).out);
  EXPECT_LT(peaks.at("plain").at("peak_bytes"), 5e6);
  EXPECT_GT(peaks.at("pooled").at("peak_bytes"), 40e6);
}

TEST_F(RunCommand, VerifyJudgesTheGrowthOfMemoryByThePlansBudget) {
  const Words program{"perl", "-e", "vec($x, $ENV{REFPROF_PLAN} ? 30e6 : 20e6, 8) = 1"};
  const auto memory = nlohmann::json::parse(verify(program).out).at("memory");
  EXPECT_EQ(memory.at("verdict"), "over budget");
  EXPECT_EQ(memory.at("budget_percent"), 10);
  EXPECT_NEAR(memory.at("ratio"), 1.4, 0.1);
  const std::string text = here.output(words(program, {"--verify", "--runs", "2"}));
  EXPECT_THAT(text.substr(0, text.find('\n')), HasAll({"Over the memory budget", "10%"}));

  Planner generous(subject);
  generous.pool_at_site().plan.notes = {"Memory budget: 62.5%"};
  generous.save(here);
  EXPECT_THAT(verify(program), Prints(HasAll({"within budget", "62.5"})));
  EXPECT_THAT(here.run({"run", "--all-sites", "--verify", "--runs", "2", "--", "true"}),
              Prints(testing::Not(HasAll({"budget"}))));
}

Verification judge(const std::array<std::vector<double>, 3>& seconds) {
  std::array<std::vector<TimedRun>, 3> runs;
  for (size_t i = 0; i < runs.size(); ++i) {
    for (const double each : seconds[i]) runs[i].push_back({.seconds = each});
  }
  return judge_runs(runs[0], runs[1], runs[2]);
}

TEST(Verification, TheIntervalIsStudentsOnTheLogarithmsOfPairedRatios) {
  // The differences in Student's sleep data have the mean 1.58, from 0.7001 to 2.4599.
  std::vector<double> slow;
  for (const double log : {1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4}) {
    slow.push_back(std::exp(log));
  }
  const SpeedRatio ratio = judge({slow, slow, std::vector(10, 1.0)}).speedup;
  EXPECT_NEAR(std::log(ratio.estimate), 1.58, 1e-9);
  EXPECT_NEAR(std::log(ratio.low), 0.7001, 1e-3);
  EXPECT_NEAR(std::log(ratio.high), 2.4599, 1e-3);
}

TEST(Verification, AVerdictMustClearTheControlsNoise) {
  const std::vector plain{10.0, 20.0, 30.0};
  const std::vector quiet{10.1, 19.9, 30.0};
  const std::vector quicker{9.0, 18.1, 27.0};
  EXPECT_EQ(judge({plain, quiet, quicker}).verdict, Verdict::faster);
  EXPECT_EQ(judge({plain, quiet, {11, 22.1, 33}}).verdict, Verdict::slower);
  EXPECT_EQ(judge({plain, quiet, {5, 25, 20}}).verdict, Verdict::no_clear_difference);
  EXPECT_EQ(judge({plain, {12, 17, 30}, quicker}).verdict, Verdict::no_clear_difference);
}

}  // namespace
}  // namespace refprof

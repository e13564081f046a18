// A study's jobs: what their programs are given, and when they are run again.
#include <csignal>

#include "study/study_workspace.h"

namespace refprof {
namespace {

constexpr const char* kThreeWitnesses =
    "command = ['./witness', '{input}']\ninputs = ['a', 'bb', 'ccc']";

TEST(StudyJobs, GiveAProgramItsWordsAndNothingOfTheUsersEnvironment) {
  const StudyWorkspace work;
  work.write("in put", "some input");
  work.describe(
      fmt::format("command = ['witness', 'a', {}]\ninputs = ['a']\nstdin = 'in put'\n"
                  "environment.SET = 'x \"y\"'\ninherit = ['KEPT', 'ABSENT']",
                  kAwkwardWordsInToml));
  Command command = work.command({"study", "app.toml"});
  command.environment = {
      {"KEPT", "1"}, {"DROPPED", "2"}, {"PATH", work.path("")}, {"TMPDIR", work.path("")}};
  ASSERT_THAT(run_and_capture(command), RanJobs(2, 0));
  Words expected = kAwkwardWords;
  expected.insert(expected.end(), {"some input", "KEPT=1", "PATH=/usr/local/bin:/usr/bin:/bin",
                                   "SET=x \"y\"", "TMPDIR=/tmp"});
  EXPECT_EQ(work.seen_by("a"), expected);
}

TEST(StudyJobs, RunAProgramOnceForAllProfilesAndOnceForAllSimulations) {
  const StudyWorkspace work;
  work.describe("command = ['./witness', '{input}']\ninputs = ['a', 'bb']", "");
  ASSERT_THAT(work.study({"--engine", "anchored,sequitur"}), RanJobs(4, 0));
  EXPECT_EQ(work.runs_of("a"), 2);
  EXPECT_EQ(work.results()["profiles"].size(), 2 * 2 * 11);
  const nlohmann::json misses = work.results().at("misses");
  ASSERT_EQ(misses.size(), 2 * 2);
  for (const nlohmann::json& row : misses) {
    for (const char* kind : {"ideal", "expected"}) {
      EXPECT_LT(row.at(kind).get<uint64_t>(), row.at("base").get<uint64_t>()) << kind;
    }
  }
}

TEST(StudyJobs, RedoOnlyWhatIsMissingOrChanged) {
  const StudyWorkspace work;
  const std::string keys =
      "command = ['./witness', '{input}', '{input}.txt']\ninputs = ['a', 'bb']";
  work.write("a.txt", "1");
  work.describe(keys);
  ASSERT_THAT(work.study(), RanJobs(4, 0));
  const auto first = work.result_files("app.study");
  EXPECT_THAT(work.study(), RanJobs(0, 4));

  // The profiles come out as they were, so no other job is affected.
  work.write("app.study/runs/app/bb/anchored-5.refprof", "damaged");
  EXPECT_THAT(work.study(), RanJobs(1, 3));
  work.write("app.study/runs/app/bb/simulate.receipt", "damaged");
  EXPECT_THAT(work.study(), RanJobs(1, 3));
  work.write("a.txt", "2");
  EXPECT_THAT(work.study(), RanJobs(2, 2));
  std::filesystem::rename(work.path("app.study"), work.path("moved"));
  EXPECT_THAT(work.study({"-o", "moved"}), RanJobs(0, 4));
  EXPECT_TRUE(work.result_files("moved") == first);

  work.describe(keys, "lengths = [5]\ncache = '4k,2,64'");
  EXPECT_THAT(work.study({"-o", "moved"}), RanJobs(2, 2));
  work.write("witness", work.read("witness") + "rebuilt");
  EXPECT_THAT(work.study({"-o", "moved"}), RanJobs(4, 0));
}

TEST(StudyJobs, TakeTheMemoryLimitAndTheSampleAsAnalyzeDoes) {
  const StudyWorkspace work;
  std::string rows = "op,addr,pc\n";
  for (uint64_t row = 0; row < 300'000; ++row) {
    rows += fmt::format("R,{},{}\n", (row % 2000 < 500 ? row % 100 : row) * 8, 1 + row % 5);
  }
  work.write("t.csv", rows);
  const auto expect_like_analyze = [&](const std::string& keys, Words options, const char* note) {
    work.describe("trace = 't.csv'\ninputs = ['a']\n" + keys, "lengths = [20]\nsimulate = false");
    const CapturedRun run = work.study();
    EXPECT_THAT(run, RanJobs(1, 0));
    EXPECT_THAT(run.err, HasAll({note}));
    EXPECT_THAT(work.study(), RanJobs(0, 1));
    options.insert(options.begin(), {"analyze", work.path("t.csv"), "--max-length=20", "-o", "p"});
    work.output(options);
    const auto streams_of = [&](const char* profile) {
      return work.output({"report", profile, "--format", "csv"});
    };
    EXPECT_EQ(streams_of("p"), streams_of("app.study/runs/app/a/anchored-20.refprof")) << keys;
  };
  expect_like_analyze("memory_limit = '16M'", {"--memory-limit=16M"},
                      ": memory_limit may have been");
  expect_like_analyze("sample = '10%'\nburst = '4k'", {"--sample=10%", "--burst=4k"}, "sampled");
}

TEST(StudyJobs, NoticeAChangedLibrary) {
  const StudyWorkspace work;
  std::filesystem::create_directory(work.path("lib"));
  std::filesystem::copy_file("/lib/x86_64-linux-gnu/libc.so.6", work.path("lib/libc.so.6"));
  work.describe("command = ['./witness', 'a']\ninputs = ['a']\nenvironment.LD_LIBRARY_PATH = 'lib'",
                "lengths = [20]\nsimulate = false");
  ASSERT_THAT(work.study(), RanJobs(1, 0));
  EXPECT_THAT(work.study(), RanJobs(0, 1));
  work.write("lib/libc.so.6", work.read("lib/libc.so.6") + "rebuilt");
  EXPECT_THAT(work.study(), RanJobs(1, 0));
}

TEST(StudyJobs, ResumeToIdenticalResultsAfterAKill) {
  const StudyWorkspace work;
  work.describe(kThreeWitnesses);
  work.write("bb.hold", "");
  Process study(work.command({"study", "app.toml", "--jobs", "1"}));
  wait_until([&] { return work.runs_of("bb") == 1; }, "the second input runs");
  EXPECT_THAT(work.study(), IsRefusal({"another study is at work"}));
  kill(study.id(), SIGKILL);
  study.wait();
  std::filesystem::remove(work.path("bb.hold"));

  EXPECT_THAT(work.study(), RanJobs(5, 1));
  Command elsewhere = work.command({"study", work.path("app.toml"), "-o", work.path("in one go")});
  elsewhere.folder = "/";
  elsewhere.environment["PADDING"] = std::string(5000, 'x');
  EXPECT_THAT(run_and_capture(elsewhere), RanJobs(6, 0));
  EXPECT_EQ(work.read("app.study/study.json"), work.read("in one go/study.json"));
  EXPECT_TRUE(work.result_files("app.study") == work.result_files("in one go"));
}

TEST(StudyJobs, NameEachFailureWithItsLogAndReportTheRest) {
  const StudyWorkspace work;
  work.describe(R"(command = ['./witness', '{input}']
      inputs = ['a', 'fail', 'kill', {name = 'short', skip = '1G'}, {name = 'deaf', stdin = 'none'},
                {name = 'lost', command = ['no-such-program']},
                {name = 'allowed', command = ['./witness', 'fail'], exit_status = 3}])");
  const CapturedRun run = work.study();
  EXPECT_EQ(run.status, ExitStatus{2});
  EXPECT_THAT(run.err, HasAll({"profile app/fail: ./witness ended with exit status 3",
                               "(log: app.study/runs/app/fail/profile.log)",
                               "app/kill: the job did not finish: signal 9",
                               "app/short: there are no references after skip", "none: cannot read",
                               "no-such-program: no such program"}));
  EXPECT_THAT(work.read("app.study/runs/app/fail/profile.log"),
              HasAll({"./witness fail </dev/null", "walked as fail"}));
  EXPECT_THAT(run.out, testing::ContainsRegex("app +2 +[0-9]"));
  EXPECT_EQ(work.results()["failures"].size(), 5);
  EXPECT_EQ(work.results()["misses"].size(), 2);
  EXPECT_THAT(work.study().err, HasAll({"ran 5 jobs and reused 4;"}));
}

TEST(StudyJobs, RefuseWhatCannotStart) {
  const StudyWorkspace work;
  EXPECT_THAT(work.study(), IsRefusal({"app.toml: cannot read"}));
  work.describe("comand = ['x']");
  EXPECT_THAT(work.study(), IsRefusal({"app.toml: line 4: comand: no such key"}));
  EXPECT_EQ(work.files(), (Words{"app.toml", "witness"}));
  work.describe(kThreeWitnesses);
  EXPECT_THAT(work.study({"-o", "witness"}), IsRefusal({"witness: cannot create this folder"}));
  EXPECT_THAT(work.study({"--sbatch=--mem=1G"}), IsRefusal({"--slurm"}));
  EXPECT_THAT(work.run({"study-job", "app.toml"}), IsRefusal({"app.toml: not a job"}));
  Command without_slurm = work.command({"study", "app.toml", "--slurm"});
  without_slurm.environment["PATH"] = work.path("");
  EXPECT_THAT(run_and_capture(without_slurm), IsRefusal({"sbatch: cannot run"}));
}

}  // namespace
}  // namespace refprof

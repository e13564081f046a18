// A run that fails or is badly recorded destroys no earlier result, and is not taken for a good
// one.
#include <csignal>
#include <cstring>

#include "safety/walks.h"

namespace refprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using FailedRuns = Walks;

std::string by_signal(int signal) { return std::to_string(-signal); }
std::string first_line_of(const std::string& text) { return text.substr(0, text.find('\n')); }

TEST_F(FailedRuns, KeepTheProfileAndTraceThatTheyReplace) {
  const Words record{"record", "-o", "p", "--trace", "t"};
  output(on_walks(record, "0", "5"));
  output(on_walks(record, "0", "6"));
  ASSERT_THAT(files(), ElementsAre("p", "t"));
  const std::string profile = read("p");
  const std::string trace = read("t");

  const CapturedRun crashed = run(on_walks(record, by_signal(SIGSEGV), "7"));
  EXPECT_EQ(crashed.status.signal, SIGSEGV);
  EXPECT_THAT(crashed.err, HasAll({"the run failed", "p.old", "t.old"}));
  for (const int signal : {SIGKILL, SIGTERM}) run(on_walks(record, by_signal(signal), "8"));
  run(on_walks(record, "3", "8"));
  EXPECT_EQ(read("p.old"), profile);
  EXPECT_EQ(read("t.old"), trace);
  EXPECT_EQ(json({"report", "p"}).at("allocations"), 8);
  EXPECT_THAT(files(), ElementsAre("p", "p.old", "p.old.2", "t", "t.old", "t.old.2"));

  write("good", profile);
  output({"analyze", "-o", "good", "t"});
  EXPECT_EQ(read("good.old"), profile);
}

TEST_F(FailedRuns, ACrashComesFirstAndGivesNoPlan) {
  const Words tune{"tune", "--no-measure", "-o", "plan", kTinyCaches};
  output(on_walks(tune));
  const std::string plan = read("plan");
  for (const int signal : {SIGSEGV, SIGABRT}) {
    EXPECT_THAT(run(on_walks(tune, by_signal(signal))), IsRefusal({"crashed", "No plan"}));
    const CapturedRun advice = run(on_walks({"advise"}, by_signal(signal), "1"));
    EXPECT_EQ(advice.status, ExitStatus{2});
    EXPECT_THAT(first_line_of(advice.out), HasAll({"safety_walks", "crashed", strsignal(signal)}));
    EXPECT_THAT(advice.out, Not(HasSubstr("worth")));
  }
  EXPECT_EQ(read("plan"), plan);
  EXPECT_THAT(files(), ElementsAre("plan"));
}

TEST_F(FailedRuns, BehindAWrapperOrWithoutReferencesCostNoPlan) {
  const Words tune{"tune", "--no-measure", "-o", "plan", kTinyCaches};
  output(on_walks(tune));
  const std::string plan = read("plan");
  const auto in_shell = [](Words words, const std::string& ending) {
    words.insert(words.end(), {"--", "sh", "-c", "\"$0\" 9 heap " + ending + "; exit $?",
                               SAFETY_PROGRAMS "safety_walks"});
    return words;
  };
  EXPECT_THAT(run(in_shell(tune, "0")).err, HasSubstr("left plan as it was"));
  const CapturedRun crashed = run(in_shell(tune, by_signal(SIGSEGV)));
  EXPECT_EQ(crashed.status, ExitStatus{2});
  EXPECT_THAT(crashed.err, HasAll({"exit status 139", "crashed with signal 11", "No plan"}));
  EXPECT_EQ(run(in_shell({"advise"}, by_signal(SIGSEGV))).status, ExitStatus{2});
  // A program that starts no other may mean anything by that status.
  EXPECT_EQ(run(on_walks({"advise"}, "139", "9")).status, ExitStatus{0});

  EXPECT_THAT(run(on_walks({"tune", "--no-measure", "-o", "plan", "--skip", "1G"})),
              IsRefusal({"no references"}));
  EXPECT_THAT(run(on_walks({"tune", "--no-measure", "-o", "plan", "--inside", "nowhere"})),
              IsRefusal({"no references", "--inside nowhere"}));
  EXPECT_EQ(read("plan"), plan);
}

TEST_F(FailedRuns, ACrashInAnyTraceCounts) {
  output(on_walks({"record", "-o", "/dev/null", "--trace", "good"}, "0", "9"));
  run(on_walks({"record", "-o", "/dev/null", "--trace", "bad"}, by_signal(SIGFPE), "9"));
  EXPECT_THAT(run({"tune", "-o", "plan", "good", "bad"}), IsRefusal({"bad crashed"}));
  const CapturedRun advice = run({"advise", "--format", "json", "good", "bad"});
  EXPECT_EQ(advice.status, ExitStatus{2});
  EXPECT_THAT(first_line_of(advice.err), HasSubstr("bad crashed"));
  EXPECT_THAT(nlohmann::json::parse(advice.out).at("notes").at(0), HasSubstr("bad crashed"));
}

TEST_F(FailedRuns, AnInterruptionOrAnExitStatusIsNamedAtTheTop) {
  EXPECT_THAT(output(on_walks({"advise"}, "0", "1")), HasSubstr("No change is worth making"));
  for (const auto& [ending, words] :
       {std::pair(by_signal(SIGINT), "interrupted by signal 2"), {"7", "exit status 7"}}) {
    for (const Words& start : {Words{"advise"}, Words{"tune", "--no-measure", "-o", "plan"}}) {
      const std::string text = output(on_walks(start, ending, "1"));
      EXPECT_THAT(first_line_of(text), HasSubstr(words));
      EXPECT_THAT(text, Not(testing::ContainsRegex("worth|no pool gains")));
    }
  }
  EXPECT_THAT(output({"advise", "--", "env", "true"}), Not(HasSubstr("worth")));
}

TEST_F(FailedRuns, AnExitStatusCostsNoPlan) {
  const Words tune{"tune", "--no-measure", "-o", "plan", kTinyCaches};
  output(on_walks(tune));
  const std::string plan = read("plan");
  ASSERT_THAT(plan, HasSubstr("\npool\n"));
  EXPECT_THAT(run(on_walks(tune, "1", "0")).err, HasSubstr("left plan as it was"));
  EXPECT_EQ(read("plan"), plan);
  output(on_walks(tune, "1"));
  EXPECT_EQ(read("plan.old"), plan);
  output(on_walks(tune, "1"));
  EXPECT_EQ(read("plan.old"), plan);
}

TEST_F(FailedRuns, EveryCommandGivesTheNotesAboutARun) {
  const auto expect_everywhere = [&](const std::string& trace, const Words& parts) {
    EXPECT_THAT(run({"analyze", "-o", "/dev/null", trace}).err, HasAll(parts));
    for (Words words : {Words{"advise"}, Words{"simulate"}, Words{"simulate", "--prefetchers=none"},
                        Words{"tune", "-o", "/dev/null"}}) {
      words.push_back(trace);
      EXPECT_THAT(json(words).at("notes").dump(), HasAll(parts)) << words[0];
    }
  };
  const Words record{"record", "-o", "/dev/null", "--trace", "trace"};
  output(on_walks(record, "0", "8000", "arena"));
  expect_everywhere("trace", {"huge blocks", "walks.c", "REFPROF_POOL_ALLOC"});
  output(on_walks(record, "0", "8000", "0x200000000"));
  expect_everywhere("trace", {"no allocator was seen", "REFPROF_POOL_ALLOC"});
  const std::string whole = read("trace");
  write("cut", whole.substr(0, whole.size() - 5));
  expect_everywhere("cut", {"truncated", "cut short"});

  write("app.c", "int main(int count) { return count + 1 == 0; }");
  for (const std::string sanitizer : {"address", "undefined"}) {
    const std::string flag = "-fsanitize=" + sanitizer;
    ASSERT_TRUE(run_and_capture({{"gcc", "-w", flag, path("app.c"), "-o", path("app")}})
                    .status.succeeded());
    EXPECT_THAT(run({"record", "-o", "/dev/null", "--trace", "trace", "--", "./app"}).err,
                testing::AllOf(HasSubstr(flag), Not(HasSubstr("arena"))));
    EXPECT_THAT(run({"advise", "--limit", "1k", "trace"}).out, HasSubstr(flag));
  }
}

}  // namespace
}  // namespace refprof

// `record --follow-children`, on programs that fork and exec.
#include <csignal>
#include <filesystem>

#include "surroundings/conversation.h"
#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Children : public Marks {
 protected:
  /// The profiles that were written, by their number of marks.
  std::map<int, std::pair<std::string, nlohmann::json>> profiles() const {
    std::map<int, std::pair<std::string, nlohmann::json>> found;
    for (const std::string& name : files()) {
      if (!name.ends_with(".refprof")) continue;
      const nlohmann::json result = report(name);
      found[references_in(result)] = {name, result};
    }
    return found;
  }
};

TEST_F(Children, EachProcessAndProgramGetsItsProfileAndTrace) {
  const CapturedRun result =
      run({"record", "--follow-children", "--trace", "%p.trace", "--", kSubject, "family"});
  EXPECT_EQ(result.status, ExitStatus{5}) << result.err;
  auto all = profiles();
  ASSERT_THAT(all, ElementsAre(testing::Key(1000), testing::Key(2000), testing::Key(3000),
                               testing::Key(4000)));
  ASSERT_EQ(files().size(), 8U);

  const std::string last = all[4000].first;
  EXPECT_THAT(last, testing::MatchesRegex("subject.[0-9]+.refprof"));
  EXPECT_EQ(all[1000].first, last.substr(0, last.rfind('.')) + "-1.refprof");
  const auto run_of = [&](int count) { return all[count].second.at("runs").at(0); };
  EXPECT_EQ(run_of(2000).at("exit_status"), 3);
  EXPECT_EQ(run_of(3000).at("signal"), SIGSEGV);
  EXPECT_EQ(run_of(4000).at("exit_status"), 5);
  EXPECT_EQ(run_of(4000).at("command"), Words({kSubject, "exit", "--dashed"}));
  for (const auto& [count, profile] : all)
    EXPECT_EQ(profile.second.at("truncated"), false) << count;

  // The forked child knows the block that its parent allocated.
  const std::string child = all[2000].first;
  EXPECT_EQ(all[2000].second.at("allocations"), 0);
  EXPECT_THAT(output({"report", child, "--top", "1"}), HasAll({"heap: ", "make_inherited"}));
  output({"analyze", child.substr(8, child.size() - 16) + ".trace", "-o", "again"});
  EXPECT_TRUE(read("again") == read(child));
}

TEST_F(Children, AWrapperScriptNeedsTheFlagAndKeepsItsEnvironment) {
  write("wrapper", "#!/bin/sh\nenv | grep VALGRIND\nexec env A=1 \"$@\"\n");
  std::filesystem::permissions(path("wrapper"), std::filesystem::perms::owner_all);
  EXPECT_THAT(run({"record", "-o", "a", "--", "./wrapper", kSubject, "exit"}).err,
              HasSubstr("--follow-children"));
  const CapturedRun result =
      run({"record", "--follow-children", "--", "./wrapper", kSubject, "exit"});
  EXPECT_EQ(result.status, ExitStatus{5});
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(profiles()[4000].first, testing::MatchesRegex("subject.[0-9]+.refprof"));
}

TEST_F(Children, ASetuidChildRunsUnrecorded) {
  std::filesystem::copy_file(kSubject, path("setuid"));
  std::filesystem::permissions(path("setuid"), static_cast<std::filesystem::perms>(04755));
  const CapturedRun result = run({"record", "--follow-children", "--", "env", "./setuid", "exit"});
  EXPECT_EQ(result.status, ExitStatus{5});
  EXPECT_THAT(result.err, HasSubstr("cannot be recorded"));
}

TEST_F(Children, NamesMustTellProcessesApart) {
  for (const char* name : {"a.refprof", "a%%p"}) {
    EXPECT_THAT(run({"record", "--follow-children", "-o", name, "--", "touch", "ran"}),
                IsRefusal({"put %p"}));
  }
  EXPECT_THAT(run({"record", "--follow-children", "--trace", "t", "--", "touch", "ran"}),
              IsRefusal({"t: ", "put %p"}));
  EXPECT_THAT(files(), testing::IsEmpty());
}

TEST_F(Children, OneThatOutlivesTheProgramIsAwaitedUntilASignal) {
  for (const bool interrupts : {false, true}) {
    for (const std::string& name : files()) std::filesystem::remove(path(name));
    Conversation talk(command({"record", "--follow-children", "--", kSubject, "daemon"}));
    ASSERT_NE(talk.wait_for("waiting for processes"), "");
    interrupts ? static_cast<void>(kill(talk.process().id(), SIGINT)) : talk.end_input();
    EXPECT_TRUE(talk.process().wait().succeeded());
    EXPECT_EQ(profiles()[700].second.at("truncated"), interrupts);
  }
}

}  // namespace
}  // namespace refprof

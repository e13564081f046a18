// When the program or refprof ends badly, the other one is not harmed.
#include <csignal>

#include "surroundings/conversation.h"
#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Endings : public Marks {
 protected:
  Command conversing(const Words& options = {}) const {
    Words words{"record", "-o", "profile"};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {"--", kSubject, "converse"});
    Command result = command(words);
    result.environment["TMPDIR"] = path("");
    return result;
  }
  static pid_t wait_until_ready(Conversation& talk) {
    return std::stoi(talk.wait_for("ready ").substr(6));
  }
};

TEST_F(Endings, ASignalToTheProgramLeavesAProfileOfWhatRan) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL, SIGABRT}) {
    Conversation talk(conversing({"--trace", "trace"}));
    const pid_t program = wait_until_ready(talk);
    // A terminal sends its interrupt to both.
    if (signal == SIGINT) kill(talk.process().id(), signal);
    kill(signal == SIGTERM ? talk.process().id() : program, signal);
    EXPECT_EQ(talk.process().wait().signal, signal);
    EXPECT_EQ(marks(), 5000);
    EXPECT_EQ(report().at("truncated"), signal == SIGKILL);
    output({"analyze", "trace", "-o", "profile"});
    EXPECT_EQ(marks(), 5000);
  }
}

TEST_F(Endings, TheProgramOutlivesRefprofOrItsSupervisor) {
  for (const bool kills_supervisor : {false, true}) {
    for (const Words& options : {Words{}, Words{"--sample", "1%", "--burst", "1k"}}) {
      Conversation talk(conversing(options));
      const std::string folder = fmt::format("/proc/{}/", wait_until_ready(talk));
      const auto tracer = [&] {
        const std::string status = read_file(folder + "status");
        return std::stoi(status.substr(status.find("TracerPid:") + 10));
      };
      ASSERT_GT(tracer(), 0);
      kill(kills_supervisor ? tracer() : talk.process().id(), SIGKILL);
      while (tracer() != 0) usleep(1000);
      EXPECT_EQ(read_file(folder + "maps").find("memfd:refprof") != std::string::npos,
                kills_supervisor);
      talk.end_input();
      EXPECT_THAT(talk.rest(), testing::StartsWith("done\n"));
      talk.process().wait();
      if (kills_supervisor) {
        EXPECT_EQ(report().at("truncated"), true);
        std::filesystem::remove(path("profile"));
      }
      EXPECT_THAT(files(), testing::IsEmpty());
    }
  }
}

TEST_F(Endings, TheProgramOutlivesRefprofUnderValgrindAndNothingRemains) {
  write("profile", "old");
  Conversation talk(conversing({"--force", "--trace", "trace", "--recorder", "valgrind"}));
  wait_until_ready(talk);
  const std::string maker = " " + std::to_string(talk.process().id()) + " ";
  EXPECT_THAT(read_file("/proc/sysvipc/shm"), HasSubstr(maker));
  kill(talk.process().id(), SIGKILL);
  talk.process().wait();
  talk.end_input();
  EXPECT_EQ(talk.rest(), "done\n");
  EXPECT_THAT(files(), ElementsAre("profile"));
  EXPECT_EQ(read("profile"), "old");
  // The program gives up its memory before its output.
  EXPECT_THAT(read_file("/proc/sysvipc/shm"), testing::Not(HasSubstr(maker)));
}

TEST_F(Endings, AFullDiskIsAnErrorAfterTheProgramHasFinished) {
  Command limited = conversing({"--trace", "trace"});
  limited.arguments.insert(limited.arguments.begin(),
                           {"sh", "-c", "ulimit -f 4; exec \"$@\"", "sh"});
  const CapturedRun too_large = run_and_capture(limited);
  const CapturedRun no_space = run({"record", "-o", "/dev/full", "--", kSubject, "converse"});
  for (const CapturedRun& result : {too_large, no_space}) {
    EXPECT_EQ(result.status, ExitStatus{2});
    EXPECT_THAT(result.out, testing::EndsWith("done\n"));
    EXPECT_THAT(result.err, HasSubstr("cannot write"));
  }
  EXPECT_THAT(files(), testing::IsEmpty());
}

}  // namespace
}  // namespace refprof

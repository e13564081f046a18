// `--pid`, on a process that must be left as it was.
#include <csignal>

#include "surroundings/conversation.h"
#include "surroundings/marks.h"

namespace refprof {
namespace {

using testing::HasSubstr;

class Attach : public Marks {
 protected:
  ~Attach() override {
    server_.end_input();
    EXPECT_EQ(server_.rest(), "done 0\n");
    EXPECT_TRUE(server_.process().wait().succeeded());
  }

  std::string proc_file(const std::string& name) const {
    return read_file("/proc/" + id_ + "/" + name);
  }
  bool is_traced() const {
    return proc_file("status").find("TracerPid:\t0\n") == std::string::npos;
  }
  bool has_recorder() const { return proc_file("maps").find("memfd:refprof") != std::string::npos; }

  /// The bytes of all its executable mappings.
  std::string code() const {
    std::istringstream lines(proc_file("maps"));
    const File memory = File::open("/proc/" + id_ + "/mem");
    std::string all;
    for (std::string line; std::getline(lines, line);) {
      if (line.find(" r-x") == std::string::npos) continue;
      const uint64_t start = std::stoull(line, nullptr, 16);
      std::string bytes(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - start, '\0');
      EXPECT_GT(pread(memory.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(start)),
                0);
      all += bytes;
    }
    return all;
  }

  Conversation server_{{{kWorker, "serve"}}};
  std::string id_ = std::to_string(std::stoi(server_.wait_for("ready ").substr(6)));
};

TEST_F(Attach, RecordsForATimeAndLeavesNothingBehind) {
  const std::string before = code();
  for (const std::string sample : {"100%", "5%", "100%", "5%"}) {
    const CapturedRun result = run({"record", "-o", "profile", "--pid", id_, "--duration", "300ms",
                                    "--sample", sample, "--burst", "20k"});
    ASSERT_TRUE(result.status.succeeded()) << result.err;
    EXPECT_THAT(result.err, HasSubstr("allocated after attaching"));
    EXPECT_GT(marks(), 0);
    EXPECT_GT(report().at("allocations"), 0);
    EXPECT_EQ(report().at("truncated"), false);
    EXPECT_FALSE(is_traced() || has_recorder());
    EXPECT_TRUE(code() == before);
  }
  EXPECT_THAT(output({"advise", "--pid", id_, "--duration", "0.2"}), HasSubstr("attaching"));
}

TEST_F(Attach, AnInterruptDetachesAndSoDoesRefprofsDeath) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    Conversation recording(command({"record", "-o", "profile", "--pid", id_}));
    while (!has_recorder()) usleep(1000);
    usleep(200'000);
    EXPECT_THAT(run({"record", "-o", "other", "--pid", id_}), IsRefusal({"already traced"}));
    kill(recording.process().id(), signal);
    EXPECT_EQ(recording.process().wait().succeeded(), signal != SIGKILL);
    while (is_traced()) usleep(1000);
    EXPECT_FALSE(has_recorder());
    EXPECT_EQ(report().at("truncated"), false);
  }
}

TEST_F(Attach, AProcessWithASeccompFilterIsRefusedOrLetGo) {
  Conversation running({{kWorker, "restricted"}});
  const std::string id = std::to_string(std::stoi(running.wait_for("ready ").substr(6)));
  EXPECT_THAT(run({"record", "--pid", id}), IsRefusal({"seccomp"}));
  Conversation started(command({"record", "-o", "profile", "--", kWorker, "restricted"}));
  for (Conversation* it : {&running, &started}) {
    it->end_input();
    EXPECT_THAT(it->rest(), HasSubstr("done 0"));
    EXPECT_TRUE(it->process().wait().succeeded());
  }
  EXPECT_THAT(report().at("notes").dump(), HasSubstr("seccomp"));
}

TEST_F(Attach, SaysWhatIsWrong) {
  EXPECT_THAT(run({"record", "--pid", "2147483647"}), IsRefusal({"no such process"}));
  EXPECT_THAT(run({"record", "--pid", id_, "--", "true"}), IsRefusal({"either"}));
  EXPECT_THAT(run({"record", "--pid", id_, "--duration", "soon"}), IsRefusal({"--duration soon"}));
  EXPECT_THAT(run({"record", "--pid", id_, "--recorder", "valgrind"}),
              IsRefusal({"cannot attach"}));
  EXPECT_THAT(files(), testing::IsEmpty());
}

}  // namespace
}  // namespace refprof

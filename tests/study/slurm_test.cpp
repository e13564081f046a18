// Studies on a real Slurm cluster, which the test starts for itself.
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <list>

#include "study/study_workspace.h"
#include "support/temporary_folder.h"

namespace refprof {
namespace {

/// A controller and two nodes. They ask nobody for a password, so they run only in a network
/// namespace that has nothing but its own loopback.
class SlurmCluster : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "Starting Slurm in a network namespace takes root.";
    if (unshare(CLONE_NEWNET) != 0) GTEST_SKIP() << "This root may not make a network namespace.";
    tool({"ip", "link", "set", "lo", "up"});
    // glibc resolves no IPv4 address for Slurm while 127.0.0.1 is the only one.
    tool({"ip", "address", "add", "127.0.0.2/8", "dev", "lo"});
    write_file(state_ / "slurm.conf", fmt::format(R"(ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MpiDefault=none
MaxArraySize=2
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
StateSaveLocation={0}
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/%n.pid
SlurmdSpoolDir={0}/%n
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port=17001 CPUs=1
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port=17002 CPUs=1
PartitionName=all Nodes=one,two Default=YES
)",
                                                  state_.path().string()));
    start({"slurmctld", "-D"});
    start({"slurmd", "-D", "-N", "one"});
    start({"slurmd", "-D", "-N", "two"});
    wait_until(
        [&] {
          return slurm({"sinfo", "-h", "-t", "idle", "-o", "%D"}).out == "2\n";
        },
        "both nodes are up");
  }

  void TearDown() override {
    for (const Process& daemon : daemons_) kill(daemon.id(), SIGTERM);
    daemons_.clear();
    setns(home_network_.get(), CLONE_NEWNET);
    log_.rewind();
    if (HasFailure()) std::fputs(log_.read_to_end().c_str(), stderr);
  }

  CapturedRun slurm(const Words& words) const { return run_and_capture(on_cluster({words})); }
  CapturedRun study_on_cluster(const std::string& folder, const std::string& option) const {
    Command command = work.command({"study", "app.toml", "--slurm", "-o", folder, option});
    // Variables that a user may have set for other jobs, and that must not disturb the study.
    command.environment = {{"SBATCH_ARRAY_INX", "5-9"},
                           {"SBATCH_EXPORT", "NONE"},
                           {"SBATCH_JOB_NAME", "other"},
                           {"SBATCH_OUTPUT", "/dev/null"}};
    return run_and_capture(on_cluster(command));
  }

  StudyWorkspace work;

 private:
  Command on_cluster(Command command) const {
    command.environment["SLURM_CONF"] = state_ / "slurm.conf";
    return command;
  }

  void tool(const Words& words) const {
    const CapturedRun run = slurm(words);
    if (!run.status.succeeded()) fail("{}: {}", shell_quote(words), run.err);
  }

  /// The daemon also ends if the test crashes.
  void start(Words words) {
    words.insert(words.begin(), {"setpriv", "--pdeathsig", "TERM"});
    daemons_.emplace_back(on_cluster(
        {.arguments = words,
         .descriptors = {{STDOUT_FILENO, log_.descriptor()}, {STDERR_FILENO, log_.descriptor()}}}));
  }

  Descriptor home_network_{open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC)};
  TemporaryFolder state_;
  File log_ = File::scratch();
  std::list<Process> daemons_;
};

TEST_F(SlurmCluster, GivesTheResultsOfALocalRun) {
  work.describe(
      fmt::format("command = ['./witness', '{{input}}', {}]\ninputs = ['a', 'b b', 'fail']",
                  kAwkwardWordsInToml));
  const std::string folder = "it's a \"folder\" $(false) 100%A";
  EXPECT_THAT(study_on_cluster(folder, "--sbatch=--partition=none"),
              IsRefusal({"Slurm did not take the jobs", "partition"}));

  const CapturedRun remote = study_on_cluster(folder, "--jobs=2");
  EXPECT_THAT(remote.err, HasAll({"ran 5 jobs", "app/fail: ./witness ended with exit status 3"}));
  EXPECT_THAT(work.read(folder + "/runs/app/fail/profile.log"), HasAll({"walked as fail"}));
  EXPECT_THAT(slurm({"squeue", "-h", "-t", "all", "-o", "%N"}).out, HasAll({"one", "two"}));
  const Words seen = work.seen_by("b b");
  EXPECT_EQ(Words(seen.begin(), seen.begin() + std::ssize(kAwkwardWords)), kAwkwardWords);

  EXPECT_EQ(work.study().out, remote.out);
  EXPECT_EQ(work.seen_by("b b"), seen);
  EXPECT_EQ(work.read(folder + "/study.json"), work.read("app.study/study.json"));
  EXPECT_TRUE(work.result_files(folder) == work.result_files("app.study"));
}

TEST_F(SlurmCluster, ReportsACancelledJobAndDoesItAgain) {
  work.describe("command = ['./witness', '{input}']\ninputs = ['a']",
                "lengths = [20]\nsimulate = false");
  work.write("a.hold", "");
  auto study =
      std::async(std::launch::async, [&] { return study_on_cluster("out", "--sbatch=-Q"); });
  wait_until([&] { return work.runs_of("a") == 1; }, "the job runs");
  slurm({"scancel", "--name=refprof-study"});
  EXPECT_THAT(study.get().err, HasAll({"app/a: the job did not finish", "CANCELLED"}));
  std::filesystem::remove(work.path("a.hold"));
  EXPECT_THAT(work.study({"-o", "out"}), RanJobs(1, 0));
}

}  // namespace
}  // namespace refprof

// Studies through an sbatch that behaves as those of various sites do, and runs the jobs itself.
#include "study/study_workspace.h"

namespace refprof {
namespace {

class SiteSbatch : public testing::Test {
 protected:
  /// Installs the stand-in for sbatch. The shell code `before` may refuse the jobs: $count is their
  /// number, and $last is empty unless they are an array.
  CapturedRun study_at_site(const std::string& before) {
    work.write("sbatch", R"(#!/bin/sh
      script=$(cat) status=0
      for word; do case $word in --array=0-*) last=${word#*0-}; last=${last%\%*};; esac; done
      count=$((last + 1))
      refuse() { echo "sbatch: error: $1" >&2; exit 1; }
      )" + before + R"(
      echo $count >>../taken
      for task in $(seq 0 $((count - 1))); do
        SLURM_ARRAY_TASK_ID=${last:+$task} sh -c "$script" || status=$?
      done
      exit $status)");
    std::filesystem::permissions(work.path("sbatch"), std::filesystem::perms::owner_all);
    std::filesystem::remove_all(work.path("app.study"));
    work.write("taken", "");
    Command command = work.command({"study", "app.toml", "--slurm", "--jobs", "2"});
    command.environment["PATH"] = work.path("") + ":/usr/bin:/bin";
    return run_and_capture(command);
  }

  void SetUp() override {
    work.write("trace", "op,addr,pc\nR,8,1\nR,16,2\nR,8,1\nR,16,2\n");
    describe_inputs("'a', 'b', 'c'");
  }
  void describe_inputs(const std::string& inputs) const {
    work.describe("trace = 'trace'\ninputs = [" + inputs + "]", "lengths = [20]\nsimulate = false");
  }

  StudyWorkspace work;
};

TEST_F(SiteSbatch, MayPrintAnythingOrNothing) {
  describe_inputs("'a', {name = 'b', trace = 'missing'}");
  for (const char* greeting : {"printf '\\n----\\n2026\\nWelcome\\n42\\n'", "echo '42;north'",
                               "echo 'error: ...' >&2", ":"}) {
    EXPECT_THAT(study_at_site(greeting).err, HasAll({"ran 2 jobs", "app/b:", "cannot read"}));
    EXPECT_EQ(work.read("taken"), "2\n") << greeting;
  }
}

TEST_F(SiteSbatch, NamesAJobThatNeverRanByItsIdIfThereIsOne) {
  EXPECT_THAT(study_at_site("printf '7 nodes are down\\n42;north\\nBye\\n'; exit 1").err,
              HasAll({"app/c: the job did not finish: see Slurm's job 42_2 "}));
  EXPECT_THAT(study_at_site("exit 0").err, HasAll({"see Slurm's job named refprof-study"}));
}

TEST_F(SiteSbatch, GetsNoMoreJobsAtOnceThanItTakes) {
  EXPECT_THAT(study_at_site("echo 2026; [ $count -le 2 ] || refuse 'Ask us first'"), RanJobs(3, 0));
  EXPECT_EQ(work.read("taken"), "2\n1\n");
  EXPECT_THAT(study_at_site(R"([ -z "$last" ] || refuse 'Invalid job array specification')"),
              RanJobs(3, 0));
  EXPECT_EQ(work.read("taken"), "1\n1\n1\n");
}

TEST_F(SiteSbatch, IsAskedAgainWhileTheUsersQueueIsFull) {
  EXPECT_THAT(study_at_site("echo >>../calls; [ $(wc -l <../calls) -gt 4 ] || "
                            "refuse AssocMaxSubmitJobLimit"),
              RanJobs(3, 0));
  EXPECT_EQ(work.read("taken"), "3\n");
}

TEST_F(SiteSbatch, IsQuotedWhenItTakesNothing) {
  EXPECT_THAT(study_at_site("echo 2026; refuse 'No such account'"),
              IsRefusal({"Slurm did not take the jobs: sbatch: error: No such account"}));
  EXPECT_THAT(study_at_site("echo 'Closed today'; exit 1"), IsRefusal({"jobs: Closed today"}));
  EXPECT_THAT(study_at_site("exit 3"), IsRefusal({"sbatch ended with exit status 3"}));
}

}  // namespace
}  // namespace refprof

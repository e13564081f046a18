#pragma once

#include "features/study/launch.h"

namespace refprof {

struct JobTally {
  size_t ran = 0;
  /// Done by an earlier study in the same folder.
  size_t reused = 0;
};

/// A study's work in its folder, which it holds against other studies for as long as it lives.
class Study {
 public:
  Study(Manifest manifest, const std::filesystem::path& folder, LaunchOptions launch);

  /// Does the jobs that are not done: first the profiles, then the simulations, which need them.
  /// A job that fails is in the results' failures, and the figures do without it.
  StudyResults run(Progress& progress);

  static bool has_worked_in(const std::filesystem::path& folder);
  const JobTally& tally() const { return tally_; }

 private:
  /// An input on its way through the jobs.
  struct Task {
    const StudyProgram* program;
    const StudyInput* input;
    std::filesystem::path folder;
    Job job;
    /// Of the latest job, if that succeeded.
    std::optional<Receipt> receipt;

    JobFiles files() const { return {folder / (std::string(name_of(job.kind)) + ".job")}; }
  };

  std::vector<Task> plan_profile_tasks() const;
  void plan_simulations(std::vector<Task>& tasks) const;
  void complete(std::vector<Task>& tasks, Progress& progress);
  ProgramResults evaluate(const StudyProgram& program, const std::vector<const Task*>& tasks) const;

  Manifest manifest_;
  std::filesystem::path folder_;
  LaunchOptions launch_;
  Descriptor lock_;
  JobTally tally_;
  std::vector<StudyFailure> failures_;
};

}  // namespace refprof

// The entry point of `study`, which measures how well the inputs of a program predict each other.
#pragma once

#include "features/study/job_runner.h"

namespace refprof {

struct StudyRequest {
  std::string manifest_path;
  /// Empty for NAME.study, where the manifest is NAME.toml.
  std::string folder;
  /// The results may replace any file.
  bool force = false;
  /// Unless empty, these replace the manifest's.
  std::vector<Engine> engines;
  RunnerOptions runner;
};

struct FinishedStudy {
  std::filesystem::path folder;
  StudyResults results;
  size_t jobs_run = 0;
  /// Those that an earlier study in the same folder had done.
  size_t jobs_reused = 0;
};

/// Does the jobs that are not yet done, and writes the results into the folder. A job that fails is
/// listed in the results, and the figures do without it. Fails if another study holds the folder.
FinishedStudy run_study(const StudyRequest& request, Progress& progress);

}  // namespace refprof

// Runs a study's jobs, on this machine or through Slurm.
#pragma once

#include <span>

#include "base/progress.h"
#include "features/study/job.h"

namespace refprof {

struct RunnerOptions {
  /// How many jobs may run at once; 0 leaves it to Slurm.
  uint32_t at_once = 0;
  bool slurm = false;
  std::vector<std::string> sbatch_options;
};

/// How many jobs to run at once here: as many as the cores and `allowed_bytes` of memory allow.
uint32_t default_jobs_at_once(const Manifest& manifest, std::optional<uint64_t> allowed_bytes);

/// Runs the jobs and waits for them, adding their output to their logs. Returns how each process
/// ended, which explains a job that left no receipt. Fails only if the jobs cannot be started.
/// Slurm writes its own messages into `folder` meanwhile.
std::vector<std::string> run_jobs(std::span<const JobFiles> jobs, const RunnerOptions& options,
                                  const std::filesystem::path& folder, Progress& progress);

/// The part of run_jobs for Slurm. It submits one array after another, each as large as allowed.
std::vector<std::string> run_on_slurm(std::span<const JobFiles> jobs, const RunnerOptions& options,
                                      const std::filesystem::path& folder);

}  // namespace refprof

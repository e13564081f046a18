#pragma once

// Starts a study's jobs, on this machine or through Slurm.

#include <span>

#include "base/progress.h"
#include "features/study/job.h"

namespace refprof {

struct LaunchOptions {
  /// How many jobs may run at once; 0 leaves it to Slurm.
  uint32_t at_once = 0;
  bool slurm = false;
  std::vector<std::string> sbatch_options;
};

/// How many of the manifest's jobs suit this machine's cores. They are fewer if their memory limits
/// together would not fit in `allowed_bytes`.
uint32_t default_jobs_at_once(const Manifest& manifest, std::optional<uint64_t> allowed_bytes);

/// Runs the jobs to their ends, adding their output to their logs. Returns for each what is known
/// of how its process ended, which explains a job that left no receipt. Fails only if the jobs
/// cannot be started. `folder` takes Slurm's own messages meanwhile.
std::vector<std::string> launch_jobs(std::span<const JobFiles> jobs, const LaunchOptions& options,
                                     const std::filesystem::path& folder, Progress& progress);

}  // namespace refprof

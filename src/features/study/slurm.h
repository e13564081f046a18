#pragma once

// Runs a study's jobs through sbatch.

#include "features/study/launch.h"

namespace refprof {

/// As `launch_jobs`. The jobs go in one array after another, each as large as the site allows.
std::vector<std::string> run_on_slurm(std::span<const JobFiles> jobs, const LaunchOptions& options,
                                      const std::filesystem::path& folder);

}  // namespace refprof

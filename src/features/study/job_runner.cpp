// Runs jobs as child processes, as many at once as the cores and the memory allow.
#include "features/study/job_runner.h"

#include <unistd.h>

#include <thread>

#include "analysis/profile/profile_builder.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/process.h"

namespace refprof {

uint32_t default_jobs_at_once(const Manifest& manifest, std::optional<uint64_t> allowed_bytes) {
  // A job keeps up to two cores busy, but not all the time.
  uint64_t count = std::max(2U, std::thread::hardware_concurrency() / 2);
  const uint64_t usual_limit = default_memory_limit();
  // A quarter is left for the programs, which the jobs' limits do not cover.
  const uint64_t room_bytes = allowed_bytes.value_or(UINT64_MAX) / 4 * 3;
  for (const StudyProgram& program : manifest.programs) {
    for (const StudyInput& input : program.inputs) {
      const uint64_t limit = input.workload.memory_limit;
      count = std::clamp<uint64_t>(room_bytes / (limit != 0 ? limit : usual_limit), 1, count);
    }
  }
  return static_cast<uint32_t>(count);
}

std::vector<std::string> run_jobs(std::span<const JobFiles> jobs, const RunnerOptions& options,
                                  const std::filesystem::path& folder, Progress& progress) {
  if (options.slurm) {
    progress.begin("waiting for Slurm");
    return run_on_slurm(jobs, options, folder);
  }
  REFPROF_ASSERT(options.at_once > 0);
  std::vector<std::string> endings(jobs.size());
  const auto run_here = [&](size_t index) {
    const File log = open_log(jobs[index]);
    const std::map<int, int> to_log{{STDOUT_FILENO, log.descriptor()},
                                    {STDERR_FILENO, log.descriptor()}};
    Process process({.arguments = job_command(jobs[index]), .descriptors = to_log});
    endings[index] = process.wait().describe();
    ++progress.done;
  };
  run_in_parallel(jobs.size(), run_here, options.at_once);
  return endings;
}

}  // namespace refprof

#include "features/study/launch.h"

#include <unistd.h>

#include <future>
#include <thread>

#include "analysis/profile/profile_builder.h"
#include "base/process.h"
#include "features/study/slurm.h"

namespace refprof {

namespace {

std::string run_here(const JobFiles& job) {
  const File log = open_log(job);
  return Process({.arguments = job_command(job),
                  .descriptors = {{STDOUT_FILENO, log.descriptor()},
                                  {STDERR_FILENO, log.descriptor()}}})
      .wait()
      .describe();
}

std::vector<std::string> run_locally(std::span<const JobFiles> jobs, uint32_t at_once,
                                     Progress& progress) {
  std::vector<std::string> endings(jobs.size());
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> slots(std::min<size_t>(at_once, jobs.size()));
  for (std::future<void>& slot : slots) {
    slot = std::async(std::launch::async, [&] {
      for (size_t index = 0; (index = next++) < jobs.size(); ++progress.done) {
        endings[index] = run_here(jobs[index]);
      }
    });
  }
  for (std::future<void>& slot : slots) slot.get();
  return endings;
}

}  // namespace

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

std::vector<std::string> launch_jobs(std::span<const JobFiles> jobs, const LaunchOptions& options,
                                     const std::filesystem::path& folder, Progress& progress) {
  if (!options.slurm) return run_locally(jobs, options.at_once, progress);
  progress.begin("waiting for Slurm");
  return run_on_slurm(jobs, options, folder);
}

}  // namespace refprof

#pragma once

// A job is a file that says all that its result depends on, and `refprof study-job FILE` does it,
// here or on a cluster. It ends by writing a receipt with the hash of that file. So a job is done
// if and only if such a receipt is there, and no other state has to survive a kill.

#include <optional>

#include "base/file.h"
#include "features/study/digests.h"
#include "features/study/manifest.h"
#include "features/study/results.h"

namespace refprof {

enum class JobKind : uint8_t { profile, simulate };

constexpr std::string_view name_of(JobKind kind) {
  return kind == JobKind::profile ? "profile" : "simulate";
}

struct Job {
  JobKind kind = JobKind::profile;
  /// Of refprof.
  std::string version;
  Workload workload;
  /// The profiles to make, or those to prefetch from.
  ProfileGrid grid;
  /// For a simulation: the cache, and the other inputs' folders, relative to this one's.
  CacheShape cache;
  std::vector<std::string> train_folders;
  /// What it reads.
  std::vector<FileDigest> files;
};

struct Receipt {
  uint64_t job_key = 0;
  /// Why the job failed; empty if it did not.
  std::string error;
  /// What it wrote, and the libraries that the program turned out to load.
  std::vector<FileDigest> files;
  /// Of a simulation, for each engine.
  std::vector<MissCounts> misses;
};

/// A job's files, which lie in the folder of its input, beside the profiles.
struct JobFiles {
  std::filesystem::path job;

  std::filesystem::path folder() const { return job.parent_path(); }
  std::filesystem::path log() const { return with(".log"); }
  std::filesystem::path receipt() const { return with(".receipt"); }
  std::filesystem::path lock() const { return with(".lock"); }

 private:
  std::filesystem::path with(const char* extension) const {
    return std::filesystem::path(job).replace_extension(extension);
  }
};

/// "anchored-20.refprof".
std::string profile_name(Engine engine, uint32_t length);

/// The words that start a process which does the job.
std::vector<std::string> job_command(const JobFiles& job);
/// To append to.
File open_log(const JobFiles& job);

uint64_t key_of(const Job& job);
void write_job(const Job& job, const JobFiles& files);
Job read_job(const JobFiles& files);
void write_receipt(const Receipt& receipt, const JobFiles& files);

/// Nothing unless there is a readable receipt for just this job.
std::optional<Receipt> find_receipt(const Job& job, const JobFiles& files);
/// The job succeeded, and the files in its receipt are as it left them.
bool is_done(const Job& job, const JobFiles& files, DigestCache& digests);

/// Takes the lock that a file stands for, until the descriptor closes. Without `wait` it returns
/// none if another process has it. A file system without locks lets everyone have it.
Descriptor take_lock(const std::filesystem::path& path, bool wait);

}  // namespace refprof

// A job is a file that lists all that its result depends on. `refprof study-job FILE` does it, here
// or on a cluster, and ends by writing a receipt with the hash of that file. A job is done exactly
// if such a receipt exists, so no other state has to survive a kill.
#pragma once

#include <map>
#include <optional>

#include "base/file.h"
#include "features/study/manifest.h"
#include "features/study/results.h"

namespace refprof {

struct FileDigest {
  /// Absolute, or relative to the folder of its job, so that a study's folder may move.
  std::string path;
  uint64_t digest = 0;
};

/// A hash of a file's bytes, or of the names and bytes of all files under a folder. Anything else,
/// such as a device or a file that is missing or unreadable, gives 0.
uint64_t digest_of(const std::filesystem::path& path);

/// Reads each file only once: programs and libraries are large, and many jobs share them.
class DigestCache {
 public:
  uint64_t of(const std::filesystem::path& path) {
    const auto known = known_.find(path);
    return known != known_.end() ? known->second : known_[path] = digest_of(path);
  }

 private:
  std::map<std::filesystem::path, uint64_t> known_;
};

enum class JobKind : uint8_t { profile, simulate };

constexpr std::string_view name_of(JobKind kind) {
  return kind == JobKind::profile ? "profile" : "simulate";
}

struct Job {
  JobKind kind = JobKind::profile;
  /// The version of refprof that planned the job.
  std::string version;
  Workload workload;
  /// The profiles to make, or those to prefetch from.
  ProfileGrid grid;
  /// For a simulation: the cache, and the other inputs' folders, relative to this one's.
  CacheShape cache;
  std::vector<std::string> train_folders;
  /// The files that the job reads.
  std::vector<FileDigest> files;
};

struct Receipt {
  uint64_t job_key = 0;
  /// Why the job failed; empty if it did not.
  std::string error;
  /// The files that the job wrote, and the libraries that the program turned out to load.
  std::vector<FileDigest> files;
  /// A simulation's result for each engine.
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

/// The command line of a process that does the job.
std::vector<std::string> job_command(const JobFiles& job);
/// Opens the job's log for appending.
File open_log(const JobFiles& job);

uint64_t key_of(const Job& job);
void write_job(const Job& job, const JobFiles& files);
Job read_job(const JobFiles& files);
void write_receipt(const Receipt& receipt, const JobFiles& files);

/// The receipt of exactly this job; nothing if there is none, or it is unreadable or another job's.
std::optional<Receipt> find_receipt(const Job& job, const JobFiles& files);
/// Whether the job succeeded, and the files in its receipt are as it left them.
bool is_done(const Job& job, const JobFiles& files, DigestCache& digests);

/// Locks the file until the descriptor closes. Without `wait`, the descriptor is invalid if another
/// process holds the lock. On a file system without locks, everyone gets it.
Descriptor take_lock(const std::filesystem::path& path, bool wait);

/// Does the job unless it is done, and leaves a receipt even if it fails. It takes over the
/// process: the environment is cleared, and the process dies with its parent.
void do_job(const JobFiles& files);

}  // namespace refprof

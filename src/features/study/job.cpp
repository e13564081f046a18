// Stores jobs and receipts, and hashes the files that they name to see whether a job is still done.
#include "features/study/job.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/bytes.h"
#include "base/message.h"
#include "base/process.h"

namespace refprof {

namespace {

uint64_t digest_of_file(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0) return 0;
  return File::open(path).hash();
}

}  // namespace

uint64_t digest_of(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return digest_of_file(path);
  const std::set<fs::path> files(
      fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied), {});
  uint64_t digest = 1;
  for (const fs::path& file : files) {
    digest = hash_bytes(file.lexically_relative(path).native(), digest ^ digest_of_file(file));
  }
  return digest;
}

// The members that are stored (see base/message.h). A change to any other would not redo the job.
static auto fields(Job& it) {
  return std::tie(it.kind, it.version, it.workload, it.grid, it.cache.lines, it.cache.ways,
                  it.cache.line_bytes, it.train_folders, it.files);
}
static auto fields(Workload& it) {
  return std::tie(it.trace, it.command, it.folder, it.stdin_path, it.environment, it.exit_status,
                  it.references.skip, it.references.limit, it.references.keep_stack,
                  it.references.granularity, it.input_format, it.references.sample_percent,
                  it.references.burst, it.memory_limit);
}
static auto fields(EnvironmentVariable& it) { return std::tie(it.name, it.value); }
static auto fields(ProfileGrid& it) {
  return std::tie(it.engines, it.lengths, it.min_length, it.coverage);
}
static auto fields(FileDigest& it) { return std::tie(it.path, it.digest); }
static auto fields(Receipt& it) { return std::tie(it.job_key, it.error, it.files, it.misses); }
static auto fields(MissCounts& it) {
  return std::tie(it.accesses, it.base, it.stride, it.ideal, it.train_inputs, it.expected);
}

std::string profile_name(Engine engine, uint32_t length) {
  return fmt::format("{}-{}.refprof", name_of(engine), length);
}

std::vector<std::string> job_command(const JobFiles& job) {
  return {own_executable(), "study-job", job.job};
}

File open_log(const JobFiles& job) {
  Descriptor log(open(job.log().c_str(), O_CREAT | O_WRONLY | O_APPEND | O_CLOEXEC, 0666));
  if (!log) fail_with_errno("{}: cannot write", job.log().string());
  return {std::move(log), job.log()};
}

uint64_t key_of(const Job& job) { return hash_bytes(encode_message(job)); }

void write_job(const Job& job, const JobFiles& files) {
  write_file(files.job, encode_message(job));
}

Job read_job(const JobFiles& files) {
  const std::string bytes = read_file(files.job);
  try {
    auto job = decode_message<Job>(bytes);
    if (encode_message(job) != bytes) fail("it does not read back");
    return job;
  } catch (const Error& error) {
    fail("{}: not a job of this refprof: {}", files.job.string(), error.what());
  }
}

void write_receipt(const Receipt& receipt, const JobFiles& files) {
  write_file(files.receipt(), encode_message(receipt));
}

std::optional<Receipt> find_receipt(const Job& job, const JobFiles& files) {
  // Opening the folder makes NFS look again for a file that another node has written.
  const Descriptor folder(open(files.folder().c_str(), O_RDONLY | O_CLOEXEC));
  try {
    auto receipt = decode_message<Receipt>(read_file(files.receipt()));
    return receipt.job_key == key_of(job) ? std::optional(std::move(receipt)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_done(const Job& job, const JobFiles& files, DigestCache& digests) {
  const std::optional<Receipt> receipt = find_receipt(job, files);
  if (!receipt || !receipt->error.empty()) return false;
  if (job.kind == JobKind::simulate) return receipt->misses.size() == job.grid.engines.size();
  return !receipt->files.empty() && std::ranges::all_of(receipt->files, [&](const FileDigest& it) {
    return digests.of(files.folder() / it.path) == it.digest;
  });
}

Descriptor take_lock(const std::filesystem::path& path, bool wait) {
  Descriptor lock(open(path.c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666));
  if (!lock) fail_with_errno("{}: cannot write", path.string());
  const auto result = TEMP_FAILURE_RETRY(flock(lock.get(), wait ? LOCK_EX : LOCK_EX | LOCK_NB));
  return result != 0 && errno == EWOULDBLOCK ? Descriptor() : std::move(lock);
}

}  // namespace refprof

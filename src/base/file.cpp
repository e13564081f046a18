// Reads and writes through descriptors. An output is staged beside its target, then renamed.
#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <random>

#include "base/bytes.h"
#include "base/error.h"

namespace refprof {

namespace fs = std::filesystem;

namespace {

/// Such a file must not be replaced: it belongs to whoever opened it, such as a shell's log.
bool names_descriptor(const std::string& path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/self/fd/");
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

File File::open(const fs::path& path) {
  if (path == "-") return {Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)), "standard input"};
  Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor) fail_with_errno("{}: cannot read", path.string());
  return {std::move(descriptor), path};
}

File File::scratch() {
  const char* variable = std::getenv("TMPDIR");
  const std::string folder = variable != nullptr && *variable != '\0' ? variable : "/tmp";
  std::string name = fs::path(folder) / "refprof-XXXXXX";
  Descriptor descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!descriptor) {
    fail_with_errno("{}: cannot keep temporary files there (set TMPDIR to a writable folder)",
                    folder);
  }
  unlink(name.c_str());
  return {std::move(descriptor), name};
}

std::string File::read(size_t size) {
  std::string bytes(size, '\0');
  size_t filled = 0;
  while (filled < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor(), &bytes[filled], size - filled));
    if (count < 0) fail_with_errno("{}: cannot read", name_);
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

uint64_t File::hash() {
  rewind();
  uint64_t hash = 1;
  for (std::string block; !(block = read(kBlockBytes)).empty();) hash = hash_bytes(block, hash);
  return hash;
}

std::string File::read_to_end() {
  std::string bytes;
  for (std::string block; !(block = read(kBlockBytes)).empty();) bytes += block;
  return bytes;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor(), bytes.data(), bytes.size()));
    if (count < 0) fail_with_errno("{}: cannot write", name_);
    bytes.remove_prefix(count);
  }
}

void File::rewind() {
  if (lseek(descriptor(), 0, SEEK_SET) < 0) fail_with_errno("{}: cannot read again", name_);
}

uint64_t File::size() const {
  struct stat status {};
  return fstat(descriptor(), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

AtomicFile::AtomicFile(const fs::path& path, Readers readers)
    : file_(create(path, readers), path == "-" ? "standard output" : path.string()) {
  if (file_.descriptor() < 0) fail_with_errno("{}: cannot write", path.string());
}

Descriptor AtomicFile::create(const fs::path& path, Readers readers) {
  if (path == "-") return Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::exists(status) && (!fs::is_regular_file(status) || names_descriptor(path))) {
    return Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  }
  if (fs::exists(status) && access(path.c_str(), W_OK) != 0) return Descriptor();
  if (!path.has_filename()) fail("'{}': cannot write: it is not a file name", path.string());

  target_ = fs::weakly_canonical(fs::absolute(path));
  staging_ = target_.parent_path() / fmt::format(".refprof-{:08x}.part", std::random_device()());
  const mode_t mode = readers == Readers::owner ? 0600 : 0666;
  // A nameless file leaves nothing behind after SIGKILL. NFS, common on clusters, has none.
  Descriptor descriptor(
      open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (!descriptor && errno == EOPNOTSUPP) {
    descriptor = Descriptor(open(staging_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
    staged_ = static_cast<bool>(descriptor);
  }
  if (descriptor && fs::exists(status) && readers == Readers::anyone) {
    fchmod(descriptor.get(), static_cast<mode_t>(status.permissions()));
  }
  return descriptor;
}

AtomicFile::~AtomicFile() {
  if (staged_) unlink(staging_.c_str());
}

void AtomicFile::commit(const fs::path& backup) {
  if (target_.empty()) return;
  if (fdatasync(file_.descriptor()) != 0) fail_with_errno("{}: cannot write", file_.name());
  if (!staged_) {
    const std::string nameless = fmt::format("/proc/self/fd/{}", file_.descriptor());
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, staging_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_with_errno("{}: cannot write", file_.name());
    }
    staged_ = true;
  }
  if (!backup.empty() && rename(target_.c_str(), backup.c_str()) != 0) {
    fail_with_errno("{}: cannot keep the earlier file as {}", file_.name(), backup.string());
  }
  if (rename(staging_.c_str(), target_.c_str()) != 0) {
    fail_with_errno("{}: cannot write", file_.name());
  }
  staged_ = false;
}

void AtomicFile::rename_to(const fs::path& name) {
  if (!target_.empty()) target_.replace_filename(name);
}

std::string read_file(const fs::path& path) { return File::open(path).read_to_end(); }

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile output(path);
  output.write(bytes);
  output.commit();
}

}  // namespace refprof

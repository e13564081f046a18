// Maps a file without allocating, so that the preloaded library can read one at any time.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string_view>

namespace refprof::pools {

/// The content of a regular file, mapped while this lives. It makes bare system calls, because a
/// library that stands in for `open` is not ready when the process starts.
class FileBytes {
 public:
  explicit FileBytes(const char* path) {
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status {};
    if (file < 0 || syscall(SYS_fstat, file, &status) != 0) {
      error_ = strerrordesc_np(errno);
    } else if (!S_ISREG(status.st_mode)) {
      error_ = "it is not a regular file";
    } else if (status.st_size > 0) {
      auto* start = reinterpret_cast<void*>(
          syscall(SYS_mmap, nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0L));
      if (start == MAP_FAILED) {
        error_ = strerrordesc_np(errno);
      } else {
        bytes_ = {static_cast<const char*>(start), static_cast<size_t>(status.st_size)};
      }
    }
    if (file >= 0) syscall(SYS_close, file);
  }
  FileBytes(const FileBytes&) = delete;
  FileBytes& operator=(const FileBytes&) = delete;
  ~FileBytes() {
    if (!bytes_.empty()) syscall(SYS_munmap, bytes_.data(), bytes_.size());
  }

  /// Why it cannot be read, or null.
  const char* error() const { return error_; }
  std::string_view bytes() const { return bytes_; }

 private:
  const char* error_ = nullptr;
  std::string_view bytes_;
};

}  // namespace refprof::pools

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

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

}  // namespace refprof

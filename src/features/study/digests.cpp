#include "features/study/digests.h"

#include <unistd.h>

#include <set>

#include "base/bytes.h"
#include "base/file.h"

namespace refprof {

namespace {

uint64_t digest_of_file(const std::filesystem::path& path) {
  constexpr size_t kBlockBytes = 1 << 16;
  std::error_code ignored;
  if (!is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0) return 0;
  File file = File::open(path);
  uint64_t digest = 1;
  for (std::string block; !(block = file.read(kBlockBytes)).empty();) {
    digest = hash_bytes(block, digest);
  }
  return digest;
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

}  // namespace refprof

// Reads the limits in /sys/fs/cgroup along the path that /proc/self/cgroup gives.
#include "base/cgroup.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <fstream>
#include <vector>

namespace refprof {

namespace {

/// Version 1 shows the absence of a limit as a number just below 2^63.
constexpr uint64_t kNoCgroupLimit = uint64_t{1} << 62;

/// Returns the first number in the file, or the number that follows the word `key`.
uint64_t cgroup_setting(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) continue;
  uint64_t bytes = 0;
  return file >> bytes ? bytes : kNoCgroupLimit;
}

uint64_t limit_of_one_cgroup(const std::filesystem::path& folder) {
  // Above memory.high a process is not killed, but it nearly stops. The number in memory.stat also
  // covers the groups above that a container cannot see.
  return std::min({cgroup_setting(folder / "memory.max"), cgroup_setting(folder / "memory.high"),
                   cgroup_setting(folder / "memory.limit_in_bytes"),
                   cgroup_setting(folder / "memory.stat", "hierarchical_memory_limit")});
}

uint64_t limit_along_cgroup_path(const std::filesystem::path& mount, const std::string& group) {
  uint64_t limit = limit_of_one_cgroup(mount);
  std::filesystem::path folder = mount;
  for (const std::filesystem::path& name : std::filesystem::path(group).relative_path()) {
    // A container's mount starts at its own group, so the first names may not be there.
    std::error_code ignored;
    if (name == ".." || !is_directory(folder / name, ignored)) continue;
    folder /= name;
    limit = std::min(limit, limit_of_one_cgroup(folder));
  }
  return limit;
}

}  // namespace

std::optional<uint64_t> cgroup_memory_limit(const std::filesystem::path& root) {
  uint64_t limit = kNoCgroupLimit;
  std::ifstream groups(root / "proc/self/cgroup");
  // A line is NUMBER:CONTROLLERS:PATH, and that of version 2 names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(parts[1], ',');
    if (!parts[1].empty() && std::ranges::count(controllers, "memory") == 0) continue;
    limit = std::min(limit, limit_along_cgroup_path(root / "sys/fs/cgroup" / parts[1], parts[2]));
  }
  return limit < kNoCgroupLimit ? std::optional(limit) : std::nullopt;
}

}  // namespace refprof

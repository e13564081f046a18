// Finds how much memory a container, a service or a cluster's job is allowed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace refprof {

/// The lowest memory limit, in bytes, of this process's control group and those above it, in
/// version 1 or 2. Nothing if they have none. `root` is the folder that holds proc/ and sys/.
std::optional<uint64_t> cgroup_memory_limit(const std::filesystem::path& root = "/");

}  // namespace refprof

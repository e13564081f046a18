// Prepares the command that starts a program with the pool allocator preloaded.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "features/run/plan_file.h"

namespace refprof {

struct PooledLaunch {
  /// The plain command if the plan is empty, or if none of the program's processes can use pools.
  Command command;
  /// Why the pools cannot apply.
  std::optional<std::string> obstacle;
  /// The plan's budget for the growth of peak memory.
  double memory_percent = kDefaultMemoryPercent;
};

/// Without a plan, every call site gets a pool. Fails only if nothing can be run.
PooledLaunch prepare_launch(const std::vector<std::string>& program,
                            const std::optional<std::filesystem::path>& plan);

/// Replaces this process by the command, as `exec` does. The command's folder is ignored.
[[noreturn]] void replace_process(const Command& command);

/// Whether the program may be a wrapper around another, as `env` and `time` are. This is a guess
/// from its code, which may be wrong either way. True for a script.
bool can_start_programs(const std::filesystem::path& program);

}  // namespace refprof

#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "features/run/plan_file.h"

namespace refprof {

/// How to start a program with the pool allocator.
struct PooledLaunch {
  /// Without any change if the pools can apply neither to it nor to its children, or the plan is
  /// empty.
  Command command;
  /// Why the pools cannot apply.
  std::optional<std::string> obstacle;
  /// The plan's budget for the growth of peak memory.
  double memory_percent = kDefaultMemoryPercent;
};

/// Without a plan, every call site gets a pool. Fails only if nothing can be run.
PooledLaunch prepare_launch(const std::vector<std::string>& program,
                            const std::optional<std::filesystem::path>& plan);

/// Becomes the command, which has no folder of its own.
[[noreturn]] void replace_process(const Command& command);

}  // namespace refprof

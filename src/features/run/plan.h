// A plan in memory: which allocations of one build of a program go to which pools.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "abi/plan_parser.h"

namespace refprof {

struct PlanModule {
  std::string path;
  /// The build-id in hex, else a hash of the file.
  std::string identity;
  bool operator==(const PlanModule&) const = default;
};

/// The allocations whose innermost calls are these. If several contexts match, the longest wins.
struct PlanContext {
  std::vector<PlanCall> calls;
  /// An index into pools::kHintNames. Each owner's allocations get their own part of the pool.
  std::optional<uint8_t> owner_hint;
  /// The source line, for people to read.
  std::string place;
  bool operator==(const PlanContext&) const = default;
};

struct PlanPool {
  std::vector<PlanContext> contexts;
  /// Sentences that say why the pool helps.
  std::vector<std::string> why;
  bool operator==(const PlanPool&) const = default;
};

struct Plan {
  /// The first is the program.
  std::vector<PlanModule> modules;
  std::vector<PlanPool> pools;
  /// Sentences about the whole plan, such as what it was trained on.
  std::vector<std::string> notes;
  bool operator==(const Plan&) const = default;
};

}  // namespace refprof

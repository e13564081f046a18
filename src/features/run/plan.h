// A plan in memory: what `run` changes in one build of a program.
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
  /// Its owners get runs of a few lines in place of chunks.
  bool has_small_owners = false;
  bool operator==(const PlanPool&) const = default;
};

struct PlanAllocator {
  /// Of a shared library.
  std::string path;
  std::vector<std::string> why;
  bool operator==(const PlanAllocator&) const = default;
};

struct PlanHugePages {
  enum class Kind : uint8_t { heap, site, globals };

  Kind kind = Kind::heap;
  /// A site's call. For globals, only its module counts.
  PlanCall call;
  std::string place;
  std::vector<std::string> why;
  bool operator==(const PlanHugePages&) const = default;
};

struct PlanLoop {
  uint32_t module = 0;
  std::vector<LoopStep> steps;
  std::string place;
  std::vector<std::string> why;
  bool operator==(const PlanLoop&) const = default;
};

struct Plan {
  /// The first is the program.
  std::vector<PlanModule> modules;
  std::vector<PlanPool> pools;
  /// Sentences about the whole plan, such as what it was trained on.
  std::vector<std::string> notes;
  std::optional<PlanAllocator> allocator;
  std::vector<PlanHugePages> huge_pages;
  std::vector<PlanLoop> loops;
  /// The share of the program's peak memory that the histories of streams may add.
  uint32_t history_percent = kDefaultHistoryPercent;
  bool operator==(const Plan&) const = default;

  bool is_empty() const {
    return pools.empty() && !allocator && huge_pages.empty() && loops.empty();
  }
};

}  // namespace refprof

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace refprof {

struct PlanModule {
  std::string path;
  /// The build-id in hex, else a hash of the file.
  std::string identity;
  bool operator==(const PlanModule&) const = default;
};

/// A return address, and where it lies on entry to the allocator.
struct PlanCall {
  /// An index into the plan's modules.
  uint32_t module = 0;
  /// The ELF virtual address.
  uint64_t return_offset = 0;
  /// In bytes above the stack pointer; 0 for the call of the allocator itself.
  uint32_t stack_offset = 0;
  bool operator==(const PlanCall&) const = default;
};

/// The allocations whose innermost calls are these. If several contexts match, the longest wins.
struct PlanContext {
  std::vector<PlanCall> calls;
  /// An index into pools::kHintNames. Allocations with one owner get a part of the pool to
  /// themselves.
  std::optional<uint8_t> owner_hint;
  /// For people: the source line.
  std::string place;
  bool operator==(const PlanContext&) const = default;
};

struct PlanPool {
  std::vector<PlanContext> contexts;
  /// Sentences.
  std::vector<std::string> why;
  bool operator==(const PlanPool&) const = default;
};

/// Which allocations of one build of a program go to which pools.
struct Plan {
  /// The first is the program.
  std::vector<PlanModule> modules;
  std::vector<PlanPool> pools;
  /// Sentences about the whole plan, such as what it was trained on.
  std::vector<std::string> notes;
  bool operator==(const Plan&) const = default;
};

}  // namespace refprof

// Groups a run's allocation contexts by the calls that the pool library can check at run time.
#pragma once

#include <span>
#include <vector>

#include "features/run/plan.h"
#include "program/objects/namer.h"

namespace refprof {

/// The allocation contexts that a plan treats as one: those whose innermost calls are the same.
struct CallGroup {
  std::vector<PlanCall> calls;
  /// In all runs.
  uint64_t allocations = 0;
  uint64_t least_bytes = UINT64_MAX;
  uint64_t most_bytes = 0;
  /// The run and the context in it that allocated most.
  size_t run = 0;
  ContextId context{};
};

enum GroupId : uint32_t { kNoGroup = UINT32_MAX };

struct CallGroups {
  /// The program first.
  std::vector<PlanModule> modules;
  /// Most allocations first.
  std::vector<CallGroup> groups;
  /// For each run and context.
  std::vector<std::vector<GroupId>> group_of_context;
  /// Those by an allocator's own calls, such as `mi_zalloc`. They are in no group.
  uint64_t private_allocations = 0;
};

/// A call that always asks for one size makes objects of one type. Any other may be in a wrapper
/// such as `xmalloc`, so it is told apart by its callers. That needs no symbols.
CallGroups group_calls(std::span<const RunFacts* const> runs);

}  // namespace refprof

// The result of `tune`. Gains are those of the machine model: how many times faster the run's
// references, allocator calls and page faults get, as a geometric mean over the inputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/run/plan.h"
#include "program/objects/catalog.h"

namespace refprof {

struct TunedContext {
  /// Its `place` is left empty.
  PlanContext context;
  /// The user's call that allocates.
  Origin origin;
  uint64_t least_bytes = 0;
  uint64_t most_bytes = 0;
  /// Of the modelled time, from 0 to 1.
  double time_share = 0;
};

struct TunedPool {
  std::vector<TunedContext> contexts;
  /// With this pool alone; nothing if it was tried only together with others.
  std::optional<double> gain;
  /// The share of visits that go on to a neighbour, with its owners and without them.
  double closeness = 0;
  double plain_closeness = 0;
};

/// A busy context that is left alone.
struct Refusal {
  enum class Cause : uint8_t { no_gain, memory };

  TunedContext context;
  Cause cause = Cause::no_gain;
  /// Of the best pool that was tried for it.
  double gain = 1;
};

struct Tuning {
  std::vector<std::string> inputs;
  /// The program first.
  std::vector<PlanModule> modules;
  /// It has only the modules that the origins name.
  Catalog catalog;
  uint64_t allocations = 0;
  /// Empty if nothing can be gained.
  std::vector<TunedPool> pools;
  std::vector<Refusal> left_alone;
  /// Why no pool was tried, if none was.
  std::optional<std::string> obstacle;
  /// How much the heap's peak was allowed to grow.
  double memory_percent = 0;
  /// Once the data outgrows the caches, and on the training inputs as they are.
  double gain = 1;
  double training_gain = 1;
  /// Of the training runs' whole CPU time, if they all have enough samples of it.
  std::optional<double> whole_run_gain;
  /// The heap's peak with the plan over that without, on the input where that is highest.
  double memory_ratio = 1;
  std::vector<std::string> notes;
  /// Those of the notes that tell of a run that failed or was cut short.
  std::vector<std::string> endings;
  /// All runs were flawless, so an empty plan means that there is nothing to gain.
  bool is_conclusive = true;
  /// A run crashed or has no references, so there is no plan. The first note says which.
  bool is_refused = false;
};

}  // namespace refprof

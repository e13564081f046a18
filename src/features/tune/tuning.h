// The result of `tune`. A `gain` of pools is the machine model's: how many times faster the run's
// references, allocator calls and page faults get, as a geometric mean over the inputs. A `speedup`
// is the clock's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "features/run/plan.h"
#include "features/run/speed_ratio.h"
#include "features/tune/search.h"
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
  bool has_small_owners = false;
};

/// A busy context that is left alone.
struct Refusal {
  enum class Cause : uint8_t { no_gain, memory };

  TunedContext context;
  Cause cause = Cause::no_gain;
  /// Of the best pool that was tried for it.
  double gain = 1;
};

struct PoolSet {
  std::string name;
  std::vector<TunedPool> pools;
  /// The busy contexts that have none.
  std::vector<Refusal> left_alone;
  /// Once the data outgrows the caches, and on the training inputs as they are.
  double gain = 1;
  double training_gain = 1;
  /// Of the training runs' whole CPU time, if they all have enough samples of it.
  std::optional<double> whole_run_gain;
  /// The heap's peak with the pools over that without, on the input where that is highest.
  double memory_ratio = 1;
};

/// What a patched loop measured of itself in the timed runs.
struct LoopEffect {
  uint64_t trials = 0;
  uint64_t wins = 0;
  /// While it kept prefetching on.
  double speedup = 1;
  /// How much longer the whole run would take without it, as a share.
  double saved_share = 0;
};

/// The modules of loops and pages are indices into Tuning::modules.
struct TunedLoop {
  PlanLoop plan;
  /// Of its costliest load.
  Frame place;
  uint64_t offset = 0;
  /// In visits; 0 if it has no hook of that kind.
  uint32_t stream_distance = 0;
  uint32_t look_ahead_distance = 0;
  double time_share = 0;
  std::optional<LoopEffect> effect;
};

struct LoopSet {
  std::string name;
  /// The usual distance, a shorter one and a longer one.
  std::array<std::vector<TunedLoop>, kDistanceCount> at_distance;
};

struct TunedPages {
  PlanHugePages plan;
  /// Of the largest block, or of the module's zeroed data.
  uint64_t bytes = 0;
};

/// What the model offers to the clock.
struct Proposals {
  std::vector<PoolSet> pools;
  std::vector<LoopSet> loops;
  std::vector<TunedPages> large_data;
  /// The program has not chosen another allocator than the C library's.
  bool has_default_allocator = true;
};

/// Why a candidate is ruled out, whatever its speed.
enum class Flaw : uint8_t { differs, memory, hangs, not_applied, idle };
/// How the output was compared: as far as it is the same in all plain runs.
enum class OutputCheck : uint8_t { exact, without_numbers, partly };

/// One choice for one part of a plan, timed alone.
struct Trial {
  std::string name;
  Part part{};
  bool is_kept = false;
  std::optional<Flaw> flaw;
  double memory_ratio = 1;
  uint32_t runs = 0;
  /// It has an interval from two runs on.
  SpeedRatio speedup;
};

/// The winner of the search, in fresh rounds.
struct Confirmation {
  std::optional<Flaw> flaw;
  uint32_t rounds = 0;
  SpeedRatio speedup;
  /// The plain program against itself.
  SpeedRatio control;
  double memory_ratio = 1;
};

struct Measurement {
  std::vector<Trial> trials;
  /// Nothing if no candidate gained in the search.
  std::optional<Confirmation> winner;
  uint32_t runs = 0;
  double plain_seconds = 0;
  OutputCheck output_check = OutputCheck::exact;

  bool is_confirmed() const { return winner && !winner->flaw && winner->speedup.low > 1; }
};

/// Its base has the plan's pools.
struct Tuning : PoolSet {
  std::vector<TunedLoop> loops;
  std::vector<TunedPages> huge_pages;
  /// A library's path.
  std::optional<std::string> allocator;
  Proposals proposals;
  /// If the plan was not timed, the second says why.
  std::optional<Measurement> measured;
  std::string why_unproven;

  std::vector<std::string> inputs;
  /// The program first.
  std::vector<PlanModule> modules;
  /// It has only the modules that the origins name.
  Catalog catalog;
  uint64_t allocations = 0;
  /// Why no pool was tried, if none was.
  std::optional<std::string> obstacle;
  /// How much the program's peak memory may grow.
  double memory_percent = 0;
  /// By what share all parts but the loops were measured to make it grow.
  double measured_growth = 0;
  std::vector<std::string> notes;
  /// Those of the notes that tell of a run that failed or was cut short.
  std::vector<std::string> endings;
  /// How the first run ended, unless its recording is cut short.
  std::optional<ExitStatus> status;
  /// All runs were flawless, so an empty plan means that there is nothing to gain.
  bool is_conclusive = true;
  /// The library does nothing in this program, for the cause in `obstacle`.
  bool is_untouchable = false;
  /// A run crashed or has no references, so there is no plan. The first note says which.
  bool is_refused = false;

  bool is_empty() const {
    return pools.empty() && loops.empty() && huge_pages.empty() && !allocator;
  }
  /// Its index in `modules`, to which it is added if it is new.
  uint32_t number_of(const Module& module) {
    return index_or_append(modules, {module.path, module.identity}, &PlanModule::identity);
  }
};

/// "mimalloc" for "/usr/lib/libmimalloc.so.2".
inline std::string allocator_name(const std::string& path) {
  const size_t start = path.rfind("lib") + 3;
  return path.substr(start, path.find_first_of("._", start) - start);
}

}  // namespace refprof

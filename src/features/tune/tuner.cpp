// Checks that the program can take a plan, and gathers the proposals for each of its parts.
#include "features/tune/tuner.h"

#include <numeric>

#include "base/error.h"
#include "features/tune/proposals.h"
#include "program/code/preloading.h"

namespace refprof {

namespace {

constexpr uint64_t kNotablePrivateAllocations = 500;

void list_inputs(const std::deque<Recording>& recordings, const CallGroups& calls, Tuning& tuning) {
  for (const Recording& recording : recordings) {
    const RunFacts& facts = recording.facts();
    tuning.inputs.push_back(recording.name());
    tuning.allocations += facts.allocations;
    if (facts.allocations > 0 && (!facts.heap->has_hints() || !facts.has_pointers)) {
      tuning.notes.push_back(recording.name() +
                             " lacks registers or loaded values, so pools by owner cannot be "
                             "judged; record it with --registers and without --no-values");
    }
  }
  if (calls.private_allocations >= kNotablePrivateAllocations) {
    tuning.notes.push_back(
        fmt::format("{} allocations come from calls such as mi_malloc or mallocx and stay where "
                    "they are; only those from malloc and new can be pooled",
                    calls.private_allocations));
  }
}

}  // namespace

Tuning tune(std::deque<Recording>& recordings, const TuneOptions& options) {
  const CallGroups calls =
      group_calls(mapped(recordings, [](const Recording& it) { return &it.facts(); }));
  Tuning tuning;
  tuning.modules = calls.modules;
  tuning.catalog = {{Module()}};
  tuning.memory_percent = options.memory_percent;
  list_inputs(recordings, calls, tuning);
  for (const Recording& recording : recordings) {
    if (!tuning.obstacle) tuning.obstacle = why_pools_stay_off(recording.facts().code.modules());
  }
  const std::vector<Module>& modules = recordings.front().facts().code.modules();
  tuning.is_untouchable = has_sanitizer(modules);
  if (tuning.is_untouchable) return tuning;
  if (const auto cause = why_library_cannot_load(modules)) fail("{}", *cause);
  tuning.proposals.has_default_allocator = !has_other_allocator(modules);

  std::deque<TrainingRun> runs;
  for (Recording& recording : recordings) {
    runs.emplace_back(recording, calls.group_of_context[runs.size()], calls.groups.size(),
                      options.machine);
    if (const auto note = runs.back().replay().note_on_excerpt())
      tuning.notes.push_back(recording.name() + ": " + *note);
  }
  // A loop is the same in every run, so the one with the most references speaks for all.
  const TrainingRun& longest = *std::ranges::max_element(runs, {}, [](const TrainingRun& it) {
    const std::vector<uint64_t>& counts = it.replay().recording().facts().thread_references;
    return std::reduce(counts.begin(), counts.end());
  });
  const std::vector<HotLoad> loads = find_hot_loads(longest);
  if (options.takes_all_loops) {
    take_every_loop(longest.replay().recording(), loads, tuning);
    return tuning;
  }
  if (!tuning.obstacle) propose_pools(runs, calls, tuning);
  propose_loops(longest.replay().recording(), loads, tuning);
  propose_huge_pages(longest.replay(), loads, tuning);
  return tuning;
}

}  // namespace refprof

// Makes the one pass over each run, and stops at one that cannot be learned from.
#include "features/tune/training.h"

#include "analysis/profile/compatibility.h"
#include "analysis/profile/profile_builder.h"

namespace refprof {

namespace {

struct OriginTally final : ReferenceSink {
  explicit OriginTally(const RunFacts& facts) : origins(facts) {}
  bool needs_only_elements() const override { return true; }
  void on_elements(uint32_t /*thread*/, std::span<const Element> elements,
                   uint64_t /*stores*/) override {
    origins.add(elements, std::identity());
  }
  OriginCounter origins;
};

}  // namespace

TunedRuns tune_sources(std::span<const std::shared_ptr<Source>> sources,
                       const ReferenceOptions& references, const TuneOptions& options,
                       Progress& progress) {
  TunedRuns result;
  std::deque<Recording> runs;
  for (const auto& source : sources) {
    Recording& run = runs.emplace_back(source, for_replays(references, options.machine), progress);
    OriginTally tally(run.facts());
    run.read(tally);
    run.namer().name_code();
    result.inputs.push_back(run.name());
    result.runs.push_back(describe_run(run.facts(), run.end()));
    result.arenas.push_back(arena_use_of(tally.origins, run.namer()));
    if (result.runs.back().crashed() || !result.runs.back().has_references()) return result;
    require_one_build(runs.front().name(), runs.front().facts().code.modules(), run.name(),
                      run.facts().code.modules());
  }
  result.tuning = tune(runs, options);
  return result;
}

}  // namespace refprof

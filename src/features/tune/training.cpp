// Makes the one pass over each run, and stops at one that cannot be learned from.
#include "features/tune/tuner.h"

#include "analysis/profile/compatibility.h"
#include "analysis/profile/profile_builder.h"
#include "features/show/run_notes.h"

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

Tuning tune_sources(std::span<const std::shared_ptr<Source>> sources,
                    const ReferenceOptions& references, const TuneOptions& options,
                    Progress& progress) {
  std::vector<InputRun> inputs;
  std::deque<Recording> runs;
  for (const auto& source : sources) {
    Recording& run = runs.emplace_back(
        source, for_replays(references, options.machine, options.budget), progress);
    std::optional<OriginTally> tally;
    do run.read(tally.emplace(run.facts()));
    while (run.start_over_in_bursts());
    run.namer().name_code();
    const InputRun& input =
        inputs.emplace_back(InputRun{run.name(), describe_run(run.facts(), run.end()),
                                     arena_use_of(tally->origins, run.namer())});
    if (input.crashed() || !input.run.has_references()) {
      Tuning refused;
      refused.notes = replay_notes(inputs);
      refused.is_refused = true;
      if (!input.crashed()) {
        refused.notes.insert(
            refused.notes.begin(),
            fmt::format("The run of {} gave no references to learn from.", input.name));
      }
      return refused;
    }
    require_one_build(runs.front().name(), runs.front().facts().code.modules(), run.name(),
                      run.facts().code.modules());
  }
  Tuning tuning = tune(runs, options);
  const std::vector<std::string> notes = replay_notes(inputs);
  tuning.notes.insert(tuning.notes.begin(), notes.begin(), notes.end());
  tuning.endings = ending_sentences(inputs);
  if (!inputs.front().run.truncated) tuning.status = inputs.front().run.status;
  tuning.is_conclusive = std::ranges::all_of(inputs, &InputRun::is_flawless);
  return tuning;
}

}  // namespace refprof

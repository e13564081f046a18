#include "features/tune/training.h"

#include <deque>

#include "analysis/profile/profile_builder.h"
#include "analysis/replay/replaying.h"

namespace refprof {

namespace {

/// The first pass is only for the run's facts.
class FirstPass final : public ReferenceSink {
 public:
  FirstPass(const Source& source, const ReferenceOptions& options, Progress& progress)
      : passes(for_replays(source)), namer(facts), origins(facts) {
    end = read_references(passes.first(), options, facts, *this, progress);
    namer.name_code();
  }
  void on_references(uint32_t /*thread*/, std::span<const Reference> references) override {
    origins.add(references);
  }

  Rereader passes;
  RunFacts facts;
  Namer namer;
  OriginCounter origins;
  TraceEnd end;
};

}  // namespace

TunedRuns tune_sources(std::span<const Source> sources, const ReferenceOptions& references,
                       const TuneOptions& options, Progress& progress) {
  TunedRuns result;
  std::deque<FirstPass> runs;
  std::vector<TrainingInput> inputs;
  for (const Source& source : sources) {
    FirstPass& run = runs.emplace_back(source, references, progress);
    result.inputs.push_back(source.name());
    result.runs.push_back(describe_run(run.facts, run.end));
    result.arenas.push_back(arena_use_of(run.origins, run.namer));
    if (result.runs.back().crashed() || !result.runs.back().has_references()) return result;
    require_one_build(sources.front().name(), runs.front().facts.code.modules(), source, run.facts);
    inputs.push_back(
        {source.name(), &run.facts, &run.namer, replay_of(run.passes, references, progress)});
  }
  result.tuning = tune(inputs, options);
  return result;
}

}  // namespace refprof

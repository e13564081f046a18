#include "features/advise/advising.h"

#include "analysis/profile/profile_builder.h"
#include "analysis/profile/profiling.h"
#include "analysis/replay/replaying.h"
#include "features/advise/ranking.h"

namespace refprof {

namespace {

Advice advise_source(const Source& source, const AnalysisOptions& analysis,
                     const AdviceOptions& options, const Advice* first, Progress& progress) {
  Rereader passes(for_replays(source));
  RunFacts facts;
  ProfileBuilder builder(analysis, facts);
  const TraceEnd end =
      read_references(passes.first(), analysis.references, facts, builder, progress);
  if (first != nullptr) {
    require_one_build(first->inputs.front(), first->profile.catalog.modules, source, facts);
  }
  Profile profile = finish_profile(builder, end, progress);
  Advice advice = advise(std::move(profile), facts, builder.namer(), options,
                         replay_of(passes, analysis.references, progress));
  advice.inputs = {source.name()};
  advice.runs = advice.profile.runs;
  advice.arenas = {arena_use_of(advice.profile)};
  return advice;
}

}  // namespace

Advice advise_sources(std::span<const Source> sources, const AnalysisOptions& analysis,
                      const AdviceOptions& options, Progress& progress) {
  std::vector<Advice> inputs;
  for (const Source& source : sources) {
    inputs.push_back(
        advise_source(source, analysis, options, inputs.empty() ? nullptr : &inputs[0], progress));
  }
  return across_inputs(std::move(inputs));
}

}  // namespace refprof

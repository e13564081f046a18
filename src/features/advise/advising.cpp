#include "features/advise/advising.h"

#include "analysis/profile/compatibility.h"
#include "analysis/profile/profile_builder.h"
#include "analysis/profile/profiling.h"
#include "features/advise/ranking.h"

namespace refprof {

namespace {

Advice advise_source(const std::shared_ptr<Source>& source, const AnalysisOptions& analysis,
                     const AdviceOptions& options, const Advice* first, Progress& progress) {
  Recording recording(source, for_replays(analysis.references), progress);
  Profile profile = profile_of(recording, analysis);
  if (first != nullptr) {
    require_one_build(first->inputs.front(), first->profile.catalog.modules, recording.name(),
                      profile.catalog.modules);
  }
  Advice advice = advise(std::move(profile), recording, options);
  advice.inputs = {recording.name()};
  advice.runs = advice.profile.runs;
  advice.arenas = {arena_use_of(advice.profile)};
  return advice;
}

}  // namespace

Advice advise_sources(std::span<const std::shared_ptr<Source>> sources,
                      const AnalysisOptions& analysis, const AdviceOptions& options,
                      Progress& progress) {
  std::vector<Advice> inputs;
  for (const auto& source : sources) {
    inputs.push_back(
        advise_source(source, analysis, options, inputs.empty() ? nullptr : &inputs[0], progress));
  }
  return across_inputs(std::move(inputs));
}

}  // namespace refprof

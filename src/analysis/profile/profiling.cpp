#include "analysis/profile/profiling.h"

#include "analysis/profile/profile_builder.h"
#include "program/objects/changed_files.h"

namespace refprof {

Profile finish_profile(ProfileBuilder& builder, const TraceEnd& end, Progress& progress) {
  progress.begin("selecting hot streams");
  Profile result;
  builder.finish(end, [&](Profile profile) { result = std::move(profile); });
  if (end.sources.empty()) result.runs.front().sources = stamp_sources(result.catalog);
  return result;
}

Profile profile_source(Source source, const AnalysisOptions& options, Progress& progress) {
  RunFacts facts;
  ProfileBuilder builder(options, facts);
  if (source.copy != nullptr && !source.copies_window_only) {
    source.stamp_sources = [&namer = builder.namer()] {
      namer.name_code();
      return stamp_sources(namer.catalog());
    };
  }
  const TraceEnd end = read_references(source, options.references, facts, builder, progress);
  return finish_profile(builder, end, progress);
}

NamedGrammar grammar_of(const Source& source, const ReferenceOptions& options, Progress& progress) {
  RunFacts facts;
  GrammarBuilder builder(facts);
  return builder.finish(read_references(source, options, facts, builder, progress));
}

}  // namespace refprof

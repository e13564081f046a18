// Reads a recording into a ProfileBuilder.
#include "analysis/profile/profiling.h"

#include "analysis/profile/profile_builder.h"
#include "program/objects/changed_files.h"

namespace refprof {

Profile profile_of(Recording& recording, const AnalysisOptions& options) {
  ProfileBuilder builder(options, {options.streams}, recording);
  recording.read(builder);
  recording.progress().begin("selecting hot streams");
  Profile result;
  builder.finish(recording.end(), [&](Profile profile) { result = std::move(profile); });
  if (recording.end().sources.empty()) result.runs.front().sources = stamp_sources(result.catalog);
  return result;
}

Profile profile_of(std::shared_ptr<Source> source, const AnalysisOptions& options,
                   Progress& progress) {
  Recording recording(std::move(source), {options.references}, progress);
  return profile_of(recording, options);
}

}  // namespace refprof

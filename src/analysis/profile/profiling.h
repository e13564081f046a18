// Makes the profile of a run: the entry point of this folder.
#pragma once

#include "analysis/profile/profile.h"
#include "program/objects/recording.h"

namespace refprof {

/// Makes the recording's first pass, whose references must be chosen as `options` says.
Profile profile_of(Recording& recording, const AnalysisOptions& options);

/// Profiles a source in one pass, for callers that need no Recording.
Profile profile_of(std::shared_ptr<Source> source, const AnalysisOptions& options,
                   Progress& progress);

}  // namespace refprof

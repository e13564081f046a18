// Makes the profile that users keep: with its costs and loops, and with the marks by which another
// build's instructions are matched. Features that need only the streams call `profile_of`.
#pragma once

#include "analysis/profile/profile_builder.h"

namespace refprof {

/// Makes the recording's first pass, whose references must be chosen as `options` says.
Profile costed_profile_of(Recording& recording, const AnalysisOptions& options);

}  // namespace refprof

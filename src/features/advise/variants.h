// Turns a change to the source into a variant of the run that the replay engine can time.
#pragma once

#include "features/advise/walks.h"

namespace refprof {

/// The variant refers to the advice and the survey.
Variant variant_for(const Finding& finding, const Replay& replay, const Advice& advice,
                    const Survey& survey);

}  // namespace refprof

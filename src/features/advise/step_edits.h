// The changes that are replayed by moving or dropping steps: pack, align, container, and the tiling
// of an array that is read again.
#pragma once

#include "features/advise/survey.h"

namespace refprof {

/// Empty for any other change. It refers to the advice and the survey.
decltype(Variant::edit) step_edit_for(const Finding& finding, const Replay& replay,
                                      const Advice& advice, const Survey& survey);

}  // namespace refprof

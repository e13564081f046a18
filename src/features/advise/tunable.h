// Tells which findings `tune` can carry out, so that the source may stay as it is.
#pragma once

#include "features/advise/walks.h"

namespace refprof {

/// Sets `tune_suffices` in the advice's findings, and adds a note if the trace cannot tell.
void mark_tunable(const Replay& replay, const Survey& survey, Advice& advice);

}  // namespace refprof

// Chooses the changes that could help the traversals that stall most, and times them in one pass.
#pragma once

#include "features/advise/walks.h"

namespace refprof {

/// Returns each change with its gains, told for the traversal that it helps most.
std::vector<Finding> try_changes(Replay& replay, const Advice& advice, const Survey& survey);

}  // namespace refprof

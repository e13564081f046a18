#pragma once

#include "features/study/results.h"
#include "features/study/signature_table.h"

namespace refprof {

/// For two inputs or more. The smallest set is that whose scaled merge overlaps every input to
/// within `tolerance` points of what the merge of all does. Beyond ten inputs the search is greedy,
/// so the set serves but a smaller one might too.
InputChoice choose_inputs(const ShareTable& table, Match match, double tolerance);

}  // namespace refprof

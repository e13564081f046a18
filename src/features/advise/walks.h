// Measures the walks of each traversal: how long they are, how they repeat, which separate
// structures they cover, and how well they use their cache lines.
#pragma once

#include "features/advise/traversal_code.h"

namespace refprof {

/// A heap block that a traversal visits, and the number of the instance that it belongs to.
struct VisitedBlock {
  BlockId block;
  uint32_t instance;
};

/// What is known of a run before any change is tried.
struct Survey {
  /// By UseId.
  std::vector<UseCounts> uses;
  /// For each traversal of the advice: its code, and its blocks in the order of their first visits.
  std::vector<TraversalCode> code;
  std::vector<std::vector<VisitedBlock>> visited;
};

/// A pass over the whole run, which fills in the counts of the advice's traversals and the survey's
/// `visited`. It serves the other reader too.
void measure_walks(Replay& replay, Advice& advice, Survey& survey, const StepReader& other_reader);

}  // namespace refprof

#pragma once

#include <span>
#include <vector>

#include "analysis/replay/use_counts.h"
#include "features/advise/advice.h"

namespace refprof {

/// The code of a traversal.
struct WalkCode {
  WalkKind kind = WalkKind::indexed;
  SiteId site = 0;
  /// Its uses of the site, longest stall first.
  std::vector<UseId> members;
  /// Those whose values lead, through any others, back to themselves. Most frequent first.
  std::vector<UseId> links;
  /// The members, and all else that their function does in the same loop.
  std::vector<UseId> loop;
  double stall_ns = 0;
};

/// Joins uses that often follow each other into loops, and gives each loop's use of each site in
/// each function. The longest stall comes first.
std::vector<WalkCode> find_walk_code(std::span<const UseKey> keys, std::span<const UseCounts> uses,
                                     const Catalog& catalog);

}  // namespace refprof

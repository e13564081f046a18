// Finds the code of each traversal: the uses of one site, in one loop and one function, with
// the copies that the compiler made of them.
#pragma once

#include "analysis/loops/loops.h"
#include "features/advise/advice.h"
#include "features/advise/use_counts.h"

namespace refprof {

struct TraversalCode {
  WalkKind kind = WalkKind::indexed;
  SiteId site{};
  /// Its uses of the site, longest stall first.
  std::vector<UseId> members;
  /// Those whose values lead, through any others, back to themselves. Most frequent first.
  std::vector<UseId> links;
  /// The members, and all else that their function does in the same loop.
  std::vector<UseId> body;
  double stall_ns = 0;
  LoopId loop{};
  /// A number that the traversals of one loop and one function share.
  uint32_t part = 0;
};

using Copies = std::span<const std::pair<PcId, PcId>>;

/// `keys` and `uses` are by UseId.
Loops loops_of(const Profile& profile, std::span<const UseKey> keys,
               std::span<const UseCounts> uses, Copies copies);

/// The longest stall comes first.
std::vector<TraversalCode> find_traversal_code(const Catalog& catalog, const Loops& loops,
                                               Copies copies, std::span<const UseKey> keys,
                                               std::span<const UseCounts> uses);

}  // namespace refprof

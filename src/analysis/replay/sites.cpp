// Makes a site of each distinct chain of calls at once, and of each global when a step meets it.
#include "analysis/replay/sites.h"

namespace refprof {

SiteTable::SiteTable(const RunFacts& facts, Namer& namer) : facts_(facts), namer_(namer) {
  absl::flat_hash_map<std::vector<PcId>, SiteId> site_of_chain;
  std::vector<uint64_t> most_allocations;
  for (const AllocationContext& context : facts.objects.contexts()) {
    std::vector<PcId> chain = context.calls;
    if (!chain.empty()) chain.resize(find_user_frame(namer.catalog(), chain).call + 1);
    const SiteId site =
        site_of_chain.try_emplace(chain, static_cast<SiteId>(entries_.size())).first->second;
    if (site == entries_.size()) {
      entries_.push_back({namer.origin_of_context(next_id<ContextId>(site_of_context_))});
      most_allocations.push_back(0);
    }
    if (context.allocations > most_allocations[site]) {
      most_allocations[site] = context.allocations;
      entries_[site].calls = context.calls;
    }
    site_of_context_.push_back(site);
  }
}

SiteTable::Range SiteTable::range_around(ObjectId object) {
  // Memory without a name has no known bounds, so it is taken a page at a time.
  constexpr uint64_t kPageBytes = 4096;
  const OriginId index = namer_.origin_of(object);
  const SiteId site =
      site_of_origin_.try_emplace(index, static_cast<SiteId>(entries_.size())).first->second;
  if (site == entries_.size()) entries_.push_back({index});
  const Origin& origin = namer_.catalog().origins[index];
  const uint64_t address = facts_.objects.place_of(object).address;
  if (origin.allocated_bytes != 0) {
    return {site, object - (address - origin.pc.offset), origin.allocated_bytes, 0};
  }
  return {site, object - address % kPageBytes, kPageBytes, address - address % kPageBytes};
}

}  // namespace refprof

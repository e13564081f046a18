// Makes a site of each distinct chain of calls at once, and of each global when a step meets it.
#include "program/objects/sites.h"

#include "program/symbols/module_symbols.h"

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
  // Memory without a name has no known bounds, so it is taken a page at a time, unless a variable
  // shares the page.
  constexpr uint64_t kPageBytes = 4096;
  const OriginId index = namer_.origin_of(object);
  const SiteId site = find_or_append(site_of_origin_, index, entries_, Entry{index});
  const Origin& origin = namer_.catalog().origins[index];
  const uint64_t address = facts_.objects.place_of(object).address;
  if (origin.allocated_bytes != 0) {
    if (namer_.symbols_of(origin.pc.module)
            .has_inner_variable(origin.pc.offset, origin.pc.offset + origin.allocated_bytes))
      return {site, object, 1, address - origin.pc.offset};
    return {site, object - (address - origin.pc.offset), origin.allocated_bytes, 0};
  }
  const uint64_t page = address - address % kPageBytes;
  if (origin.kind == RegionKind::module &&
      namer_.symbols_of(origin.pc.module).has_variable_in(page, page + kPageBytes))
    return {site, object, 1, address};
  return {site, object - (address - page), kPageBytes, page};
}

}  // namespace refprof

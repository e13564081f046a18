// Finds the types of the busiest sites and the fields under their uses, and scales the samples.
#include "analysis/costs/use_costs.h"

#include <numeric>

#include "base/numbers.h"

namespace refprof {

namespace {

constexpr size_t kMostTypedSites = 32;
/// Of the sampled references or stall.
constexpr double kLeastTypedShare = 0.002;
/// An instruction that touches more, as memset does, counts for the type as a whole.
constexpr size_t kMostNamedFields = 4;

using Uses = std::map<PcId, SampledUse>;

std::vector<SiteId> sites_worth_a_type(const UsesBySite& by_site) {
  Cost all;
  std::map<SiteId, Cost> costs;
  for (const auto& [site, uses] : by_site) {
    for (const auto& [pc, use] : uses) costs[site].add(use.cost);
    all.add(costs[site]);
  }
  std::vector<std::pair<double, SiteId>> shares;
  for (const auto& [site, cost] : costs) {
    const double share =
        std::max(ratio(cost.references, all.references), ratio(cost.stall_ns, all.stall_ns));
    if (share >= kLeastTypedShare) shares.emplace_back(-share, site);
  }
  std::ranges::sort(shares);
  shares.resize(std::min(shares.size(), kMostTypedSites));
  return mapped(shares, &std::pair<double, SiteId>::second);
}

FoundType type_of_site(TypeFinder& types, const Origin& origin, const std::vector<PcId>& calls,
                       const Uses& uses) {
  if (origin.kind != RegionKind::heap) {
    return origin.allocated_bytes == 0 ? FoundType()
                                       : types.of_global(origin.pc, origin.allocated_bytes);
  }
  SampledUse all;
  HeapEvidence evidence{calls};
  for (const auto& [pc, use] : uses) {
    all.add(use);
    evidence.uses.push_back(use.offsets);
  }
  std::ranges::stable_sort(evidence.uses, std::greater(), &OffsetUse::count);
  evidence.least_bytes = all.least_bytes;
  evidence.most_bytes = all.most_bytes;
  evidence.size_step = all.size_step;
  return types.of_heap(evidence);
}

std::vector<std::string> field_names(const FoundType& type, const OffsetUse& use,
                                     bool fills_lines) {
  if (!type.layout || type.layout->size_bytes == 0) return {""};
  const TypeLayout& layout = *type.layout;
  if (fills_lines || use.least_offset < type.header_bytes) return {layout.name};
  const uint64_t size = layout.size_bytes;
  const uint64_t least = use.least_offset - type.header_bytes;
  const uint64_t most = use.most_offset - type.header_bytes;
  const uint64_t step = std::gcd(use.step, size);
  const bool wraps = least / size != most / size;
  const uint64_t first = wraps ? least % step : least % size;
  const uint64_t last = wraps ? size - 1 : most % size;
  std::vector<std::string> names;
  for (const Field& field : layout.fields) {
    // The first access that ends after the field's start.
    const uint64_t reach = field.offset + 1 - std::min<uint64_t>(field.offset + 1, use.size_bytes);
    const uint64_t start = first + round_up(reach - std::min(reach, first), step);
    if (start <= last && start < field.offset + field.size_bytes)
      names.push_back(layout.name + "::" + field.name);
  }
  return names.empty() || names.size() > kMostNamedFields ? std::vector{layout.name} : names;
}

/// The part of `total` that falls to a use with the samples `own`, of the instruction's `all`. What
/// no sample shows is shared like the nearest thing that some do.
Cost share_of(const Cost& total, const Cost& own, const Cost& all) {
  const auto share = [&](double Cost::*part, double otherwise) {
    return all.*part > 0 ? own.*part / all.*part : otherwise;
  };
  const double references = share(&Cost::references, share(&Cost::l1_misses, 1));
  const double l1 = share(&Cost::l1_misses, references);
  const double l2 = share(&Cost::l2_misses, l1);
  return {total.references * references, total.l1_misses * l1,
          total.l2_misses * l2,          total.l3_misses * share(&Cost::l3_misses, l2),
          total.tlb_misses * l2,         total.stall_ns * share(&Cost::stall_ns, references),
          total.watched_misses * l1,     total.used_bytes * l1};
}

}  // namespace

std::vector<UseCost> sampled_fields(const UsesBySite& uses, const SiteTable& sites,
                                    const Catalog& catalog, const std::set<PcId>& fill_lines) {
  TypeFinder finder(catalog);
  std::map<SiteId, FoundType> types;
  for (const SiteId site : sites_worth_a_type(uses)) {
    const Origin& origin = catalog.origins[sites[site].origin];
    if (is_runtime_library(catalog.modules[origin.pc.module])) continue;
    types[site] = type_of_site(finder, origin, sites[site].calls, uses.at(site));
  }
  UseCosts sums;
  for (const auto& [site, of_site] : uses) {
    for (const auto& [pc, use] : of_site) {
      const std::vector<std::string> names =
          field_names(types[site], use.offsets, fill_lines.contains(pc));
      for (const std::string& name : names)
        sums[{pc, sites[site].origin, name}].add(use.cost, ratio(1, names.size()));
    }
  }
  return listed(sums);
}

std::vector<UseCost> share_out(std::span<const Cost> by_pc, std::vector<UseCost> samples) {
  // A sample that was taken for its miss may have hit.
  std::erase_if(samples, [](const UseCost& it) { return it.cost == Cost(); });
  std::vector<Cost> sampled(by_pc.size());
  for (const UseCost& use : samples) sampled[use.pc].add(use.cost);
  for (UseCost& use : samples) use.cost = share_of(by_pc[use.pc], use.cost, sampled[use.pc]);
  for (const PcId pc : ids_below<PcId>(by_pc.size())) {
    if (sampled[pc] == Cost() && by_pc[pc] != Cost())
      samples.push_back({pc, kUnknownOrigin, "", by_pc[pc]});
  }
  return samples;
}

}  // namespace refprof

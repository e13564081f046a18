// Suspects an arena if most references go to unnamed memory, or to huge blocks and variables.
#include "analysis/profile/arena_use.h"

#include <map>
#include <numeric>

namespace refprof {

namespace {

constexpr uint64_t kHugeBlockBytes = 16 << 10;
constexpr uint64_t kHugeVariableBytes = 1 << 20;

bool is_huge(const Origin& origin) {
  return origin.allocated_bytes >= (origin.kind == RegionKind::heap
                                        ? origin.allocations * kHugeBlockBytes
                                        : kHugeVariableBytes);
}

ArenaUse arena_use_in(const Catalog& catalog, std::vector<double> by_origin, double unnamed,
                      double all) {
  // A trace of another tool has no modules, and names all its data by address.
  if (unnamed > all / 2 && catalog.modules.size() > 1) return {unnamed / all};
  for (size_t origin = 0; origin < by_origin.size(); ++origin) {
    if (!is_huge(catalog.origins[origin])) by_origin[origin] = 0;
  }
  const double in_huge = std::reduce(by_origin.begin(), by_origin.end());
  if (in_huge <= all / 2) return {};
  return {in_huge / all,
          catalog.origins[std::ranges::max_element(by_origin) - by_origin.begin()],
          {catalog.modules}};
}

}  // namespace

ArenaUse arena_use_of(const Profile& profile) {
  if (profile.options.references.granularity == Granularity::line) return {};
  return arena_use_in(profile.catalog, profile.heat_by_origin(),
                      static_cast<double>(profile.unnamed_references),
                      static_cast<double>(profile.references()));
}

ArenaUse arena_use_of(const OriginCounter& counter, Namer& namer) {
  // Origins are numbered as they are asked for, and a hash table's order varies from run to run.
  const std::map<ObjectId, double> objects(counter.by_object_.begin(), counter.by_object_.end());
  std::vector<double> counts;
  double unnamed = 0;
  for (const auto& [object, count] : objects) {
    const OriginId origin = namer.origin_of(object);
    if (origin >= counts.size()) counts.resize(origin + 1);
    counts[origin] += count;
    if (namer.catalog().origins[origin].kind == RegionKind::none) unnamed += count;
  }
  return arena_use_in(namer.catalog(), counts, unnamed, std::reduce(counts.begin(), counts.end()));
}

}  // namespace refprof

// Sums samples by instruction and context or object, and in the end by site.
#include "analysis/costs/use_samples.h"

#include <numeric>

namespace refprof {

namespace {

constexpr uint32_t kObjectsKeptApart = 64;
constexpr int kStretchBits = 14;

/// Most numbers are multiples of the step already, which is quicker to see.
void add_to_step(uint64_t& step, uint64_t number) {
  if (step == 0 || number % step != 0) step = std::gcd(step, number);
}

}  // namespace

void SampledUse::widen(const OffsetUse& more, uint64_t least, uint64_t most, uint64_t step) {
  if (offsets.count == 0) offsets = {more.pc, 0, more.size_bytes, more.least_offset};
  const auto [lower, higher] = std::minmax(offsets.least_offset, more.least_offset);
  add_to_step(offsets.step, higher - lower);
  if (more.step != 0) add_to_step(offsets.step, more.step);
  offsets.least_offset = lower;
  offsets.most_offset = std::max(offsets.most_offset, more.most_offset);
  offsets.count += more.count;
  if (step != size_step) add_to_step(size_step, step);
  least_bytes = std::min(least_bytes, least);
  most_bytes = std::max(most_bytes, most);
}

uint32_t UseSamples::add(PcId pc, uint64_t address, uint32_t size_bytes, const Region& region) {
  const bool is_heap = region.kind == RegionKind::heap;
  const uint64_t offset = is_heap                           ? address - region.start
                          : region.kind == RegionKind::none ? 0
                                                            : region.object_at(address);
  Key key{pc, Kind::object, offset};
  if (is_heap) {
    key = {pc, Kind::context, objects_.context_of(region.base)};
  } else if (!numbers_.contains(key)) {
    uint32_t& count = objects_of_pc_[pc];
    if (count == kObjectsKeptApart) {
      key = {pc, Kind::stretch, offset >> kStretchBits};
    } else {
      ++count;
    }
  }
  const uint64_t bytes = region.size_bytes;
  const auto [known, is_new] = numbers_.try_emplace(key, uses_.size());
  if (is_new) uses_.emplace_back();
  uses_[known->second].widen({pc, 1, size_bytes, offset, offset}, bytes, bytes, bytes);
  return known->second;
}

UsesBySite UseSamples::by_site(SiteTable& sites) const {
  // Sites are numbered as they are asked for, and a hash table's order varies from run to run.
  auto keys = mapped(numbers_, [](const auto& entry) { return entry.first; });
  std::ranges::sort(keys);
  UsesBySite result;
  for (const Key& key : keys) {
    const auto [pc, kind, number] = key;
    SampledUse use = uses_[numbers_.at(key)];
    OffsetUse& offsets = use.offsets;
    if (kind == Kind::context) {
      result[sites.sites_of_contexts()[number]][pc].add(use);
      continue;
    }
    const SiteTable::Range range = sites.range_around(offsets.least_offset);
    offsets.least_offset += range.offset - range.first;
    offsets.most_offset += range.offset - range.first;
    result[range.site][pc].add(use);
  }
  return result;
}

}  // namespace refprof

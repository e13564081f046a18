#include "analysis/profile/profile.h"

#include <algorithm>
#include <numeric>

namespace refprof {

double Profile::hot_heat() const {
  double heat = 0;
  for (const Signature& signature : signatures) heat += signature.heat;
  return heat;
}

double Profile::coverage() const {
  if (catalog.has_plain_events()) return 100;
  return references() == 0 ? 0 : 100 * hot_heat() / static_cast<double>(references());
}

uint64_t Profile::stream_count() const {
  uint64_t count = 0;
  for (const Signature& signature : signatures) count += signature.streams;
  return count;
}

uint64_t Profile::allocations() const {
  uint64_t count = 0;
  for (const Run& run : runs) count += run.allocations;
  return count;
}

uint64_t Profile::threads() const {
  uint64_t count = 0;
  for (const Run& run : runs)
    count += run.references.size() - std::ranges::count(run.references, 0);
  return count;
}

bool Profile::truncated() const { return std::ranges::any_of(runs, &Run::truncated); }

bool Profile::sampled() const {
  return options.references.sample_percent < 100 ||
         std::ranges::any_of(runs, [](const Run& run) { return run.unsampled_accesses > 0; });
}

uint64_t Profile::lost_heat_bound() const {
  uint64_t heat = 0;
  for (const Run& run : runs) heat += run.shedding.lost_heat_bound;
  return heat;
}

std::vector<uint32_t> sort_signatures(std::vector<Signature>& signatures) {
  std::vector<std::pair<double, uint32_t>> order;
  order.reserve(signatures.size());
  for (const Signature& signature : signatures) order.emplace_back(-signature.heat, order.size());
  std::ranges::sort(order);
  std::vector<Signature> sorted;
  std::vector<uint32_t> new_index(signatures.size());
  for (const auto& [negative_heat, index] : order) {
    new_index[index] = static_cast<uint32_t>(sorted.size());
    sorted.push_back(std::move(signatures[index]));
  }
  signatures = std::move(sorted);
  return new_index;
}

void sort_touches(Signature& signature) {
  std::ranges::sort(signature.touches, {},
                    [](const Touch& touch) { return std::pair(-touch.heat, touch.origin); });
}

std::vector<FlowEdge> FlowCounter::edges() const {
  std::vector<FlowEdge> edges;
  edges.reserve(counts_.size());
  for (const auto& [ends, count] : counts_) {
    edges.push_back({static_cast<uint32_t>(ends >> 32), static_cast<uint32_t>(ends), count});
  }
  std::ranges::sort(
      edges, {}, [](const FlowEdge& edge) { return std::tuple(~edge.count, edge.from, edge.to); });
  return edges;
}

}  // namespace refprof

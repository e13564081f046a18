// Sums a profile's totals, and sorts its lists in an order that is the same in every run.
#include "analysis/profile/profile.h"

#include <functional>

namespace refprof {

namespace {

template <typename Item, typename Part>
auto sum_over(const std::vector<Item>& items, Part part) {
  std::remove_cvref_t<std::invoke_result_t<Part, const Item&>> sum = 0;
  for (const Item& item : items) sum += std::invoke(part, item);
  return sum;
}

}  // namespace

void Cost::add(const Cost& other, double factor) {
  for (double Cost::*const part :
       {&Cost::references, &Cost::l1_misses, &Cost::l2_misses, &Cost::l3_misses, &Cost::tlb_misses,
        &Cost::stall_ns, &Cost::watched_misses, &Cost::used_bytes, &Cost::hot_references}) {
    this->*part += factor * other.*part;
  }
}

std::vector<double> Profile::heat_by_origin() const {
  std::vector<double> heats(catalog.origins.size());
  for (const Signature& signature : signatures) {
    for (const Touch& touch : signature.touches) heats[touch.origin] += touch.heat;
  }
  return heats;
}

std::vector<double> Profile::heat_by_pc() const {
  std::vector<double> heats(catalog.instructions.size());
  for (const Signature& signature : signatures) {
    const double count = signature.heat / static_cast<double>(signature.pcs.size());
    for (const PcId pc : signature.pcs) heats[pc] += count;
  }
  return heats;
}

double Profile::hot_heat() const { return sum_over(signatures, &Signature::heat); }
uint64_t Profile::stream_count() const { return sum_over(signatures, &Signature::streams); }
uint64_t Profile::allocations() const { return sum_over(runs, &Run::allocations); }

double Profile::coverage() const {
  if (catalog.has_plain_events()) return 100;
  return references() == 0 ? 0 : 100 * hot_heat() / static_cast<double>(references());
}

uint64_t Profile::threads() const {
  return sum_over(runs, [](const Run& run) {
    return run.references.size() - std::ranges::count(run.references, 0);
  });
}

std::string Profile::recorder() const {
  const bool differ =
      std::ranges::adjacent_find(runs, std::not_equal_to(), &Run::recorder) != runs.end();
  return differ || runs.empty() ? "" : runs.front().recorder;
}

bool Profile::truncated() const { return std::ranges::any_of(runs, &Run::truncated); }

bool Profile::sampled() const {
  return options.references.sample_percent < 100 ||
         std::ranges::any_of(runs, [](const Run& run) { return run.unsampled_accesses > 0; });
}

uint64_t Profile::lost_heat_bound() const {
  return sum_over(runs, [](const Run& run) { return run.shedding.lost_heat_bound; });
}

double Profile::sampled_cpu_ns() const { return sum_over(samples, &SampledPlace::cpu_ns); }
double Profile::sampled_accesses() const { return sum_over(samples, &SampledPlace::accesses); }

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

void FlowCounter::renumber(const std::vector<uint32_t>& new_index, size_t node_count,
                           size_t edge_count) {
  for (const FlowEdge& edge : std::exchange(*this, {}).edges()) {
    if (size() == edge_count) break;
    if (std::max(new_index[edge.from], new_index[edge.to]) < node_count) {
      add(new_index[edge.from], new_index[edge.to], edge.count);
    }
  }
}

}  // namespace refprof

#include "features/advise/trials.h"

#include <algorithm>
#include <numeric>

namespace refprof {

namespace {

constexpr size_t kMaxTriedTraversals = 4;
/// Of the whole run's time; a traversal that stalls for less cannot gain enough to matter.
constexpr double kLeastTriedShare = 0.03;
constexpr uint32_t kPrefetchDistance = 8;
constexpr double kStableOrder = 0.9;
constexpr double kSameOrder = 0.99;
constexpr double kRepeated = 1.5;
constexpr double kInterleaved = 0.2;
constexpr uint64_t kMaxRearrangedBytes = 1 << 16;

/// The hot fields of the site's traversals that repeat or weigh, those that stall most first.
std::vector<uint32_t> hot_fields_of(uint32_t site, const Advice& advice) {
  const auto first = std::ranges::find(advice.traversals, site, &Traversal::site);
  const std::vector<Field>& all = advice.sites[site].layout.fields;
  std::vector<uint32_t> fields;
  for (const Traversal& traversal : advice.traversals) {
    const bool matters =
        &traversal == &*first ||
        (traversal.repetitions() >= kRepeated && traversal.stall_share >= first->stall_share / 20);
    if (traversal.site != site || !matters) continue;
    std::vector<uint32_t> own = traversal.hot_fields;
    std::erase_if(own, [&](uint32_t field) { return std::ranges::count(fields, field) > 0; });
    std::ranges::stable_sort(own, std::greater(), [&](uint32_t it) { return all[it].alignment; });
    fields.insert(fields.end(), own.begin(), own.end());
  }
  if (fields.empty()) return fields;
  std::vector<uint32_t> fixed;
  for (uint32_t field = 0; field < all.size(); ++field) {
    if (!advice.sites[site].layout.can_move(all[field])) fixed.push_back(field);
  }
  std::erase_if(fields, [&](uint32_t field) { return std::ranges::count(fixed, field) > 0; });
  fields.insert(fields.begin(), fixed.begin(), fixed.end());
  return fields;
}

std::vector<FieldChange> field_changes(const Site& site, std::span<const uint32_t> hot) {
  std::vector<FieldChange> changes{FieldChange::none};
  const uint64_t size = site.layout.size_bytes;
  if (hot.empty() || size > kMaxRearrangedBytes) return changes;
  uint64_t first = size;
  uint64_t end = 0;
  for (const uint32_t index : hot) {
    first = std::min(first, site.layout.fields[index].offset);
    end = std::max(end, site.layout.fields[index].offset + site.layout.fields[index].size_bytes);
  }
  const uint64_t packed =
      NewLayout({.is_array = true, .layout = site.layout}, FieldChange::split, hot, nullptr)
          .node_bytes();
  if (size > kModelLineBytes && packed + 16 <= end - first) changes.push_back(FieldChange::reorder);
  if (3 * NewLayout(site, FieldChange::split, hot, nullptr).node_bytes() <= 2 * size) {
    changes.push_back(FieldChange::split);
  }
  return changes;
}

/// Whether each instance is first visited in the order of allocation, or in its reverse.
bool follows_allocation(std::span<const VisitedBlock> visited) {
  double rising = 0;
  double pairs = 0;
  for (size_t at = 1; at < visited.size(); ++at) {
    if (visited[at].instance != visited[at - 1].instance) continue;
    rising += visited[at].block > visited[at - 1].block ? 1 : 0;
    ++pairs;
  }
  return std::max(rising, pairs - rising) >= kSameOrder * pairs;
}

std::vector<Placement> placements(const Traversal& traversal,
                                  std::span<const VisitedBlock> visited) {
  std::vector<Placement> options{Placement::unchanged};
  if (visited.empty()) return options;
  options.push_back(Placement::by_site);
  if (traversal.instances > 1 && traversal.interleaving >= kInterleaved) {
    options.push_back(Placement::by_instance);
  }
  if (traversal.repetitions() >= kRepeated && !follows_allocation(visited)) {
    options.push_back(Placement::by_visit);
  }
  return options;
}

/// Prefetching needs to know a node long before its turn. The very next node comes too late.
bool can_look_ahead(const Traversal& traversal, const WalkCode& code, const Survey& survey) {
  if (traversal.length() < 4 * kPrefetchDistance) return false;
  if (traversal.kind == WalkKind::stride) return true;
  if (traversal.stability >= kStableOrder && traversal.repetitions() >= kRepeated) return true;
  const auto producers = survey.uses[code.members.front()].producers.entries();
  return traversal.kind == WalkKind::indexed && !producers.empty() &&
         survey.uses[producers.front().first].is_regular();
}

}  // namespace

std::vector<Trial> plan_trials(const Advice& advice, const Survey& survey) {
  std::vector<Trial> trials;
  std::vector<bool> site_is_tried(advice.sites.size());
  bool huge_pages_are_tried = false;
  for (uint32_t index = 0; index < std::min(advice.traversals.size(), kMaxTriedTraversals);
       ++index) {
    const Traversal& traversal = advice.traversals[index];
    const WalkCode& code = survey.code[index];
    if (code.stall_ns < kLeastTriedShare * advice.run_ns) break;
    const Site& site = advice.sites[traversal.site];
    const std::vector<uint32_t> hot = hot_fields_of(traversal.site, advice);
    const auto add = [&](const Change& change, const std::shared_ptr<const PoolSlots>& slots) {
      trials.emplace_back(
          advice, survey,
          Finding{index, change, change.fields == FieldChange::none ? traversal.hot_fields : hot},
          slots);
    };
    for (const Placement placement : placements(traversal, survey.visited[index])) {
      // Placing by site, or not at all, is the same trial for every traversal of the site.
      if (placement <= Placement::by_site && site_is_tried[traversal.site]) continue;
      const bool moves = placement != Placement::unchanged;
      const auto slots = moves ? std::make_shared<const PoolSlots>(place_in_pools(
                                     placement, code.site, survey.visited[index], survey.tables))
                               : nullptr;
      for (const FieldChange fields : field_changes(site, hot)) {
        const bool changes_nothing = !moves && fields == FieldChange::none;
        if (changes_nothing || (moves && fields == FieldChange::reorder)) continue;
        add({fields, placement}, slots);
      }
    }
    site_is_tried[traversal.site] = true;
    const bool is_dense = traversal.kind == WalkKind::stride &&
                          std::abs(traversal.stride_bytes) <= static_cast<int64_t>(kModelLineBytes);
    if (is_dense) continue;
    if (can_look_ahead(traversal, code, survey)) add({.prefetch_distance = kPrefetchDistance}, {});
    if (!std::exchange(huge_pages_are_tried, true)) add({.huge_pages = true}, {});
  }
  return trials;
}

Trial::Trial(const Advice& advice, const Survey& survey, Finding finding,
             std::shared_ptr<const PoolSlots> slots)
    : advice_(advice),
      survey_(survey),
      finding_(std::move(finding)),
      traversal_(advice.traversals[finding_.traversal]),
      site_(advice.sites[traversal_.site]),
      layout_(site_, finding_.change.fields, finding_.fields, std::move(slots)),
      model_(advice.machine, finding_.change.huge_pages),
      ns_(survey.uses.size()) {
  const WalkCode& code = survey.code[finding_.traversal];
  for (const UseKey& use : survey.tables.uses) {
    is_of_site_.push_back(use.site == code.site ? 1 : 0);
  }
  if (finding_.change.prefetch_distance != 0) visits_.emplace(code, site_, survey.uses);
}

void Trial::replay(std::span<const ReplayStep> steps) {
  const std::vector<Visit> visits = visits_ ? visits_->find(steps) : std::vector<Visit>();
  const size_t distance = finding_.change.prefetch_distance;
  size_t next = 0;
  for (uint32_t index = 0; index < steps.size(); ++index) {
    const ReplayStep& step = steps[index];
    ns_[step.use] += model_.run(
        step, is_of_site_[step.use] != 0 ? layout_.address_of(step.address, step.block, step.offset)
                                         : step.address);
    if (next + distance >= visits.size() || visits[next].step != index) continue;
    const auto ahead = std::span(visits).subspan(++next, distance);
    if (std::ranges::none_of(ahead, &Visit::starts_walk)) {
      prefetch_node(steps[ahead.back().step], ahead.back());
    }
  }
}

void Trial::prefetch_node(const ReplayStep& step, const Visit& visit) {
  const uint64_t node = step.address - (step.offset - visit.offset);
  const bool chained = traversal_.kind == WalkKind::pointer_chain;
  if (traversal_.hot_fields.empty()) model_.prefetch(step.address, chained);
  for (const uint32_t field : traversal_.hot_fields) {
    model_.prefetch(node + site_.layout.fields[field].offset, chained);
  }
}

double Trial::loop_ns_before(uint32_t traversal) const {
  double ns = 0;
  for (const UseId use : survey_.code[traversal].loop) ns += survey_.uses[use].ns;
  return ns;
}

double Trial::loop_ns_after(uint32_t traversal) const {
  double ns = 0;
  for (const UseId use : survey_.code[traversal].loop) ns += ns_[use];
  return ns;
}

double Trial::set_up_ns() const {
  const bool copies = finding_.change.placement == Placement::by_visit;
  const bool links = visits_ && traversal_.kind == WalkKind::pointer_chain;
  return copies || links ? loop_ns_before(finding_.traversal) / traversal_.repetitions() : 0;
}

Finding Trial::finish() const {
  Finding finding = finding_;
  const auto saved = [&](uint32_t it) { return loop_ns_before(it) - loop_ns_after(it); };
  if (finding.change.placement <= Placement::by_site && !visits_) {
    for (uint32_t other = 0; other < advice_.traversals.size(); ++other) {
      const bool applies =
          finding.change.huge_pages || advice_.traversals[other].site == traversal_.site;
      if (applies && saved(other) > saved(finding.traversal)) finding.traversal = other;
    }
    if (finding.change.fields == FieldChange::none) {
      finding.fields = advice_.traversals[finding.traversal].hot_fields;
    }
  }
  const Site& site = advice_.sites[advice_.traversals[finding.traversal].site];
  const double run_ns = std::accumulate(ns_.begin(), ns_.end(), set_up_ns());
  finding.node_bytes = &site == &site_ ? layout_.node_bytes() : site.layout.size_bytes;
  finding.loop_gain =
      loop_ns_before(finding.traversal) / std::max(1.0, loop_ns_after(finding.traversal));
  finding.run_gain = advice_.run_ns / run_ns;
  finding.stall_removed = (advice_.run_ns - run_ns) / advice_.stall_ns;
  return finding;
}

}  // namespace refprof

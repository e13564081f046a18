// Lists the changes that the evidence calls for, and works out each one's gains from its timing.

#include <algorithm>

#include "base/parallel.h"
#include "features/advise/survey.h"

namespace refprof {

namespace {

constexpr size_t kMaxTriedTraversals = 4;
/// Of the whole run's time; a traversal that stalls for less cannot gain enough to matter.
constexpr double kLeastTriedShare = 0.03;
constexpr uint32_t kPrefetchDistance = 8;
constexpr double kStableOrder = 0.9;
/// Lower than kStableOrder, because the last stream of a walk may be followed by any other walk.
constexpr double kForetoldOrder = 0.6;
constexpr double kSameOrder = 0.99;
constexpr double kRepeated = 1.5;
constexpr double kInterleaved = 0.2;

/// The hot fields of the site's worst traversal, and then of those that repeat and stall at least a
/// twentieth as much.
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

/// Whether each walk takes its nodes in the order of the walk before. Stability looks one node
/// ahead, and the hot streams look further. They name whole objects, so they cannot judge an array.
bool repeats_its_order(const Traversal& traversal, const Site& site) {
  return traversal.repetitions() >= kRepeated && traversal.stability >= kStableOrder &&
         (site.is_array || traversal.order.value_or(1) >= kForetoldOrder);
}

/// Prefetching needs to know a node long before its turn. The very next node comes too late.
bool can_look_ahead(const Traversal& traversal, const Site& site, const TraversalCode& code,
                    const Survey& survey) {
  if (traversal.length() < 4 * kPrefetchDistance) return false;
  if (traversal.kind == WalkKind::stride || repeats_its_order(traversal, site)) return true;
  const auto producers = survey.uses[code.members.front()].producers.entries();
  return traversal.kind == WalkKind::indexed && !producers.empty() &&
         survey.uses[producers.front().first].is_regular();
}

/// The findings have no gains yet.
std::vector<Finding> plan_trials(const Advice& advice, const Survey& survey) {
  std::vector<Finding> trials;
  std::vector<bool> site_is_tried(advice.sites.size());
  bool huge_pages_are_tried = false;
  for (uint32_t index = 0; index < std::min(advice.traversals.size(), kMaxTriedTraversals);
       ++index) {
    const Traversal& traversal = advice.traversals[index];
    const TraversalCode& code = survey.code[index];
    if (code.stall_ns < kLeastTriedShare * advice.run_ns) break;
    const Site& site = advice.sites[traversal.site];
    const std::vector<uint32_t> hot = hot_fields_of(traversal.site, advice);
    const auto add = [&](const Change& change) {
      const bool keeps_fields = change.fields == FieldChange::none;
      const uint64_t node_bytes =
          keeps_fields ? site.layout.size_bytes : move_fields(site, change.fields, hot).new_bytes;
      // Nodes too large for a pool span many lines, so their neighbours hardly matter.
      if (change.placement != Placement::unchanged && node_bytes > pools::kMaxPooledBytes) return;
      trials.push_back({index, change, keeps_fields ? traversal.hot_fields : hot, node_bytes});
    };
    for (const Placement placement : placements(traversal, survey.visited[index])) {
      // Placing by site, or not at all, is the same trial for every traversal of the site.
      if (placement <= Placement::by_site && site_is_tried[traversal.site]) continue;
      const FieldChange pointless =
          placement == Placement::unchanged ? FieldChange::none : FieldChange::reorder;
      for (const FieldChange fields : field_changes(site, hot)) {
        if (fields != pointless) add({fields, placement});
      }
    }
    site_is_tried[traversal.site] = true;
    const bool is_dense = traversal.kind == WalkKind::stride &&
                          std::abs(traversal.stride_bytes) <= static_cast<int64_t>(kModelLineBytes);
    if (is_dense) continue;
    if (can_look_ahead(traversal, site, code, survey))
      add({.prefetch_distance = kPrefetchDistance});
    if (!std::exchange(huge_pages_are_tried, true)) add({.huge_pages = true});
  }
  return trials;
}

void add_gains(Finding& finding, const Timing& timing, const Advice& advice, const Survey& survey) {
  std::vector<double> before(survey.code.size());
  std::vector<double> after(before.size());
  for (size_t traversal = 0; traversal < before.size(); ++traversal) {
    for (const UseId use : survey.code[traversal].body) {
      before[traversal] += survey.uses[use].ns;
      after[traversal] += timing.use_ns[use];
    }
  }
  const Change& change = finding.change;
  const Traversal& tried = advice.traversals[finding.traversal];
  // Copying the nodes, or linking each to a later one for the prefetches, takes a walk over them.
  const bool needs_a_walk =
      change.placement == Placement::by_visit ||
      (change.prefetch_distance != 0 && tried.kind == WalkKind::pointer_chain);
  const double run_ns =
      timing.ns + (needs_a_walk ? before[finding.traversal] / tried.repetitions() : 0);

  for (uint32_t other = 0; other < before.size() && !change.is_for_one_traversal(); ++other) {
    const Traversal& traversal = advice.traversals[other];
    const bool saves_more =
        before[other] - after[other] > before[finding.traversal] - after[finding.traversal];
    if (!saves_more || (traversal.site != tried.site && !change.huge_pages)) continue;
    finding.traversal = other;
    if (change.fields != FieldChange::none) continue;
    finding.fields = traversal.hot_fields;
    finding.node_bytes = advice.sites[traversal.site].layout.size_bytes;
  }
  finding.loop_gain = before[finding.traversal] / std::max(1.0, after[finding.traversal]);
  finding.run_gain = advice.run_ns / run_ns;
  if (survey.real_time) {
    finding.whole_run_gain = survey.real_time->gain(
        timing.use_ns, needs_a_walk ? tried.time_share.value_or(0) / tried.repetitions() : 0);
  }
  finding.stall_removed = (advice.run_ns - run_ns) / advice.stall_ns;
}

}  // namespace

std::vector<Finding> try_changes(Replay& replay, const Advice& advice, const Survey& survey) {
  std::vector<Finding> trials = plan_trials(advice, survey);
  std::vector<Variant> variants(trials.size());
  run_in_parallel(trials.size(), [&](size_t at) {
    variants[at] = variant_for(trials[at], replay, advice, survey);
  });
  const std::vector<Timing> timings = replay.time("trying changes", variants);
  for (size_t at = 0; at < trials.size(); ++at) add_gains(trials[at], timings[at], advice, survey);
  return trials;
}

}  // namespace refprof

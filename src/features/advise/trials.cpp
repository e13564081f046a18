// Lists the changes that the evidence calls for.

#include <algorithm>
#include <set>

#include "analysis/machine/clock.h"
#include "features/advise/advice_words.h"
#include "features/advise/survey.h"

namespace refprof {

namespace {

constexpr size_t kMaxRearrangedTraversals = 4;
/// Of the whole run's time; a traversal that stalls for less cannot gain enough to matter.
constexpr double kLeastTriedShare = 0.03;
constexpr uint32_t kPrefetchDistance = 8;
constexpr uint32_t kMostPrefetchDistance = 64;
/// A shorter sweep is a tile already.
constexpr uint64_t kLeastTiledRows = 129;
constexpr double kLeastSplitShare = 0.1;
/// The chains of a hash table are too short to gain from pools of their own.
constexpr uint64_t kLeastPooledNodes = 8;
constexpr double kStableOrder = 0.9;
/// Lower than kStableOrder, because the last stream of a walk may be followed by any other walk.
constexpr double kForetoldOrder = 0.6;
constexpr double kSameOrder = 0.99;
constexpr double kRepeated = 1.5;
constexpr double kInterleaved = 0.2;

bool loads_field(const TraversalCode& code, const Site& site, uint32_t field,
                 const Survey& survey) {
  return std::ranges::any_of(code.members, [&](UseId use) {
    return !survey.uses[use].stores &&
           std::ranges::count(fields_under(site, survey.uses[use]), field) > 0;
  });
}

/// The hot fields of the site's worst traversal, and then those that others load, if these repeat
/// and stall at least a twentieth as much.
std::vector<uint32_t> hot_fields_of(uint32_t site, const Advice& advice, const Survey& survey) {
  const auto first = std::ranges::find(advice.traversals, site, &Traversal::site);
  const std::vector<Field>& all = advice.sites[site].layout.fields;
  std::vector<uint32_t> fields;
  for (const Traversal& traversal : advice.traversals) {
    const bool matters =
        &traversal == &*first ||
        (traversal.repetitions() >= kRepeated && traversal.stall_share >= first->stall_share / 20);
    if (traversal.site != site || !matters) continue;
    const TraversalCode& code = survey.code[&traversal - advice.traversals.data()];
    std::vector<uint32_t> own = traversal.hot_fields;
    std::erase_if(own, [&](uint32_t field) {
      return std::ranges::count(fields, field) > 0 ||
             (&traversal != &*first && !loads_field(code, advice.sites[site], field, survey));
    });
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
  if (traversal.instances > 1 && traversal.interleaving >= kInterleaved &&
      traversal.nodes >= kLeastPooledNodes * traversal.instances) {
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

class TrialPlanner {
 public:
  TrialPlanner(const Advice& advice, const Survey& survey) : advice_(advice), survey_(survey) {}

  std::vector<Finding> plan() {
    size_t stalling = 0;
    for (uint32_t index = 0; index < advice_.traversals.size(); ++index) {
      const Traversal& traversal = advice_.traversals[index];
      const double loop_ns = survey_.loop_ns(index);
      // Bursts can catch a loop less often than its time deserves.
      const double loop_share =
          std::max(ratio(loop_ns, advice_.run_ns),
                   advice_.is_machine_measured ? traversal.time_share.value_or(0) : 0);
      if (loop_share >= kLeastTriedShare) plan_for_loop(index);
      // Of the misses that overlap in a loop, the model blames only one.
      double loop_stall_ns = 0;
      for (const UseId use : survey_.code[index].body)
        loop_stall_ns += survey_.uses[use].stall_ns();
      if (loop_share * ratio(loop_stall_ns, loop_ns) < kLeastTriedShare) continue;
      plan_for_sharing(index);
      if (loop_share * ratio(survey_.code[index].stall_ns, loop_ns) >= kLeastTriedShare &&
          ++stalling <= kMaxRearrangedTraversals)
        plan_for_nodes(index);
      plan_for_misses(index);
    }
    return std::move(trials_);
  }

 private:
  Finding& add(uint32_t index, const Change& change) {
    const Traversal& traversal = advice_.traversals[index];
    return trials_.emplace_back(
        Finding{.traversal = index,
                .change = change,
                .fields = traversal.hot_fields,
                .node_bytes = advice_.sites[traversal.site].layout.size_bytes,
                .together = {index}});
  }

  /// Adds the change, unless the traversal can join one like it that `fits`.
  void add_or_join(uint32_t index, const Change& change, auto fits) {
    const auto found = std::ranges::find_if(trials_, [&](const Finding& trial) {
      return trial.change.kinds() == change.kinds() && fits(trial.traversal);
    });
    if (found == trials_.end()) {
      add(index, change);
    } else {
      found->together.push_back(index);
    }
  }
  auto in_loop_of(uint32_t index) const {
    return [this, index](uint32_t other) {
      return survey_.code[other].part == survey_.code[index].part;
    };
  }
  auto at_site_of(uint32_t index) const {
    return [this, index](uint32_t other) {
      return survey_.code[other].site == survey_.code[index].site;
    };
  }

  /// These can pay without any miss, as they let the processor do more at once.
  void plan_for_loop(uint32_t index) {
    const Evidence& evidence = advice_.traversals[index].evidence;
    if (const std::optional<ColumnWalk>& walk = evidence.column_walk) {
      if (walk->is_dense_across || walk->rows >= kLeastTiledRows) {
        add_or_join(index, {.remedy = walk->is_dense_across ? Remedy::interchange : Remedy::tile},
                    in_loop_of(index));
      }
    } else if (evidence.split_share >= kLeastSplitShare) {
      add_or_join(index, {.remedy = Remedy::align}, [](uint32_t) { return true; });
    }
    if (evidence.container) add_or_join(index, {.remedy = Remedy::container}, at_site_of(index));
  }

  void plan_for_sharing(uint32_t index) {
    const std::optional<SharedLine>& line = advice_.traversals[index].evidence.shared_line;
    if (!line || !line->is_false) return;
    add_or_join(index, {.remedy = Remedy::pad}, [&](uint32_t other) {
      return std::ranges::count(line->sides, advice_.traversals[other].site,
                                &SharedLine::Side::site) > 0;
    });
  }

  void plan_for_nodes(uint32_t index) {
    const Traversal& traversal = advice_.traversals[index];
    const Site& site = advice_.sites[traversal.site];
    // Smaller or closer nodes would only put more of them into a line that threads fight over.
    if (traversal.evidence.shared_line) return;
    const bool is_new_site = tried_sites_.insert(traversal.site).second;
    const std::vector<uint32_t> hot = hot_fields_of(traversal.site, advice_, survey_);
    for (const Placement placement : placements(traversal, survey_.visited[index])) {
      // The order of a loop that is still making the nodes is known too late.
      if (placement == Placement::by_visit &&
          loop_place(advice_, traversal) == site_place(advice_, site))
        continue;
      // Placing by site, or not at all, is the same trial for every traversal of the site.
      if (placement <= Placement::by_site && !is_new_site) continue;
      const FieldChange pointless =
          placement == Placement::unchanged ? FieldChange::none : FieldChange::reorder;
      for (const FieldChange fields : field_changes(site, hot)) {
        const bool keeps_fields = fields == FieldChange::none;
        const uint64_t node_bytes =
            keeps_fields ? site.layout.size_bytes : move_fields(site, fields, hot).new_bytes;
        // Nodes too large for a pool span many lines, so their neighbours hardly matter.
        if (fields == pointless ||
            (placement != Placement::unchanged && node_bytes > pools::kMaxPooledBytes))
          continue;
        Finding& trial = add(index, {fields, placement});
        trial.node_bytes = node_bytes;
        if (!keeps_fields) trial.fields = hot;
      }
    }
    plan_packing(index);
  }

  void plan_packing(uint32_t index) {
    const Site& site = advice_.sites[advice_.traversals[index].site];
    const std::optional<Packing> packing = packing_of(site.layout);
    if (!packing || room_for(site, packing->size_bytes) == room_for(site, site.layout.size_bytes) ||
        !packed_types_.insert(site.layout.name).second)
      return;
    Finding& trial = add(index, {.remedy = Remedy::pack});
    trial.fields = packing->fields;
    trial.node_bytes = packing->size_bytes;
  }

  void plan_for_misses(uint32_t index) {
    const Traversal& traversal = advice_.traversals[index];
    const Evidence& evidence = traversal.evidence;
    if (evidence.reread && evidence.reread->array_bytes > 2 * tile_bytes_on(advice_.machine))
      add_or_join(index, {.remedy = Remedy::tile}, in_loop_of(index));
    const UseCounts& lead = survey_.uses[survey_.code[index].members.front()];
    const bool stays_near =
        traversal.kind == WalkKind::indexed && 4 * lead.far_moves < lead.timed_references;
    const bool is_dense =
        traversal.kind == WalkKind::stride &&
        (std::abs(traversal.stride_bytes) <= static_cast<int64_t>(kModelLineBytes) ||
         4 * traversal.bytes_used_per_line > 3 * kModelLineBytes);
    if (is_dense || stays_near || evidence.shared_line) return;
    if (const uint32_t distance = prefetch_distance(index); distance != 0) {
      add_or_join(index, {.prefetch_distance = distance}, [&](uint32_t other) {
        return evidence.key_load && advice_.traversals[other].evidence.key_load &&
               in_loop_of(index)(other);
      });
    }
    if (!survey_.paces[survey_.code[index].members.front()].is_on_huge_pages)
      add_or_join(index, {.huge_pages = true}, [](uint32_t) { return true; });
  }

  /// 0 unless a node is known long before its turn. The very next node comes too late.
  uint32_t prefetch_distance(uint32_t index) const {
    const Traversal& traversal = advice_.traversals[index];
    const Evidence& evidence = traversal.evidence;
    // A column walk is better mended than prefetched, and a library's loop is not the user's to
    // change.
    if (traversal.length() < 4 * kPrefetchDistance || evidence.is_prefetched ||
        evidence.column_walk || traversal.caller)
      return 0;
    if (!evidence.key_load) {
      const bool is_known = traversal.kind == WalkKind::stride ||
                            repeats_its_order(traversal, advice_.sites[traversal.site]);
      return is_known ? kPrefetchDistance : 0;
    }
    // The distance covers a miss at the pace that the loop has once it no longer waits.
    const Delays& delays = advice_.machine.delays;
    double work_ns = 0;
    for (const UseId use : survey_.code[index].body) work_ns += survey_.uses[use].perfect_ns;
    const UseCounts& lead = survey_.uses[survey_.code[index].members.front()];
    const double turn_ns =
        std::max(ratio(work_ns, lead.run_references), to_ns(delays.occupancy[kMemory]));
    const double turns =
        std::min(to_ns(delays.latency[kMemory] + delays.page_walk[kMemory]) / turn_ns,
                 traversal.length() / 8);
    return std::clamp(std::bit_ceil(static_cast<uint32_t>(turns)), kPrefetchDistance,
                      kMostPrefetchDistance);
  }

  const Advice& advice_;
  const Survey& survey_;
  std::vector<Finding> trials_;
  std::set<uint32_t> tried_sites_;
  std::set<std::string> packed_types_;
};

}  // namespace

std::vector<Finding> plan_trials(const Advice& advice, const Survey& survey) {
  return TrialPlanner(advice, survey).plan();
}

}  // namespace refprof

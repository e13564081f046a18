// Proposes pools for the busy groups of calls, times each alone, and then whole plans made of them.
#include <cmath>
#include <map>
#include <set>

#include "features/tune/proposals.h"

namespace refprof {

namespace {

/// Each busy group gets replays of its own. The minor ones are tried all at once.
constexpr size_t kMaxBusyGroups = 8;
constexpr double kLeastBusyShare = 0.02;
constexpr size_t kMaxMinorGroups = 64;
constexpr uint64_t kLeastAllocations = 500;

constexpr size_t kMaxSharedPools = 3;
constexpr size_t kMaxMembers = 3;
constexpr double kLeastAffinity = 0.3;

/// Smaller gains are within the model's error. Owners and sharing must beat the simpler choice.
constexpr double kLeastPlanGain = 1.04;
constexpr double kWorthComplexity = 1.01;
/// A very small training input gains no time from order, so closeness counts as a gain by itself.
constexpr double kWorthOfCloseness = 0.05;
constexpr double kToleratedGain = 0.995;
/// Whatever the budget: a pool's first slabs are large beside the heap of a training run.
constexpr double kFreeBytes = 1 << 20;

/// Runs of a few blocks bring no more than the first close, and must add the second.
constexpr double kClosenessOfRuns = 0.7;
constexpr double kWorthOfRuns = 0.1;

struct Gains {
  double mean = 1;
  double worst = 1;
};

struct PoolCandidate {
  PoolMembers members;
  OwnerChoice owners;
  /// Of this pool alone.
  std::optional<Gains> gains;

  bool has(GroupId group) const {
    return std::ranges::count(members, group, &PoolMember::group) > 0;
  }
};
using Selection = std::vector<const PoolCandidate*>;

bool has_pool_for(const Selection& selection, GroupId group) {
  return std::ranges::any_of(selection, [&](const PoolCandidate* it) { return it->has(group); });
}

bool overlaps(const Selection& selection, const PoolCandidate& candidate) {
  return std::ranges::any_of(candidate.members, [&](const PoolMember& member) {
    return has_pool_for(selection, member.group);
  });
}

Design design_of(const Selection& selection, bool at_true_scale = false) {
  Design design{.at_true_scale = at_true_scale};
  for (const PoolCandidate* candidate : selection) design.pools.push_back(candidate->members);
  return design;
}

class PoolProposer {
 public:
  PoolProposer(std::deque<TrainingRun>& runs, const CallGroups& calls, Tuning& tuning)
      : runs_(runs), calls_(calls), tuning_(tuning) {}

  void run() {
    sort_groups();
    for (const GroupId group : busy_) propose({group});
    for (const std::vector<GroupId>& members : groups_visited_together()) propose(members);
    try_alone();
    const Selection best = try_together();
    const bool is_safe = gains_clearly(best);
    static_cast<PoolSet&>(tuning_) = set_of("the model's pools", is_safe ? best : Selection());

    // The clock gets the extremes too, as the model misjudges allocators and large nodes.
    std::vector<PoolSet>& offered = tuning_.proposals.pools;
    const Selection by_site = for_every_group(false);
    const Selection by_owner = for_every_group(true);
    const auto is_best = [&](const Selection& it) { return std::ranges::is_permutation(it, best); };
    if (!best.empty()) offered.push_back(set_of("the model's pools", best));
    if (by_owner != by_site && !is_best(by_owner))
      offered.push_back(set_of("pools by owner", by_owner));
    if (!by_site.empty() && !is_best(by_site)) offered.push_back(set_of("pools by site", by_site));
  }

 private:
  template <typename Measure>
  double mean_over_runs(Measure measure) const {
    double sum = 0;
    for (const TrainingRun& run : runs_) sum += measure(run);
    return sum / static_cast<double>(runs_.size());
  }
  double time_share(GroupId group) const {
    return mean_over_runs([&](const TrainingRun& run) { return run.time_share(group); });
  }

  void sort_groups() {
    std::vector<GroupId> groups;
    for (const GroupId id : ids_below<GroupId>(calls_.groups.size())) {
      if (calls_.groups[id].allocations >= kLeastAllocations) groups.push_back(id);
    }
    std::ranges::stable_sort(groups, std::greater(), [&](GroupId id) { return time_share(id); });
    for (const GroupId id : groups) {
      if (busy_.size() < kMaxBusyGroups && time_share(id) >= kLeastBusyShare) {
        busy_.push_back(id);
      } else if (minor_.size() < kMaxMinorGroups) {
        minor_.push_back({{{id}}});
      }
    }
  }

  /// Joins the busy groups, those with the most visits from one to the other first.
  std::vector<std::vector<GroupId>> groups_visited_together() const {
    std::vector<std::tuple<double, GroupId, GroupId>> edges;
    for (const GroupId from : busy_) {
      for (const GroupId to : busy_) {
        const double affinity =
            mean_over_runs([&](const TrainingRun& run) { return run.affinity(from, to); });
        if (from != to && affinity >= kLeastAffinity)
          edges.emplace_back(affinity * time_share(to), from, to);
      }
    }
    std::ranges::sort(edges, std::greater());
    std::map<GroupId, std::set<GroupId>> joined;
    for (const GroupId group : busy_) joined[group] = {group};
    std::vector<std::vector<GroupId>> found;
    for (const auto& [weight, from, to] : edges) {
      std::set<GroupId> both = joined[from];
      if (both.contains(to)) continue;
      both.insert(joined[to].begin(), joined[to].end());
      if (both.size() > kMaxMembers || found.size() == kMaxSharedPools) continue;
      for (const GroupId group : both) joined[group] = both;
      found.emplace_back(both.begin(), both.end());
    }
    return found;
  }

  /// Adds a plain pool for the groups and, if a hint predicts their visits, one with owners. If
  /// owners are too small for chunks, a third with runs brings more of them close.
  void propose(const std::vector<GroupId>& groups) {
    std::vector<VisitEvidence> evidence;
    for (const TrainingRun& run : runs_) evidence.push_back(run.evidence_for(groups));
    const auto add = [&](const OwnerChoice& owners, bool has_small_owners) {
      PoolCandidate& candidate = candidates_.emplace_back(PoolCandidate{.owners = owners});
      for (size_t member = 0; member < groups.size(); ++member)
        candidate.members.push_back({groups[member], owners.hints[member], has_small_owners});
    };
    const OwnerChoice in_chunks = choose_owners(evidence, groups.size());
    const double plain = in_chunks.plain_closeness;
    add({std::vector<OwnerHint>(groups.size()), plain, plain}, false);
    if (in_chunks.closeness > plain) add(in_chunks, false);
    if (in_chunks.closeness > kClosenessOfRuns || groups.size() > 1) return;
    const OwnerChoice in_runs = choose_owners(evidence, groups.size(), true);
    if (in_runs.closeness > in_chunks.closeness + kWorthOfRuns) add(in_runs, true);
  }

  /// Each design is measured against the run without pools, at the same scale.
  std::vector<Gains> gains_of(const std::vector<Design>& designs) {
    std::vector<Gains> gains(designs.size(), {1, HUGE_VAL});
    for (TrainingRun& run : runs_) {
      const std::vector<double> in_run = run.gains_of(designs);
      for (size_t at = 0; at < designs.size(); ++at) {
        gains[at].mean *= std::pow(in_run[at], 1 / static_cast<double>(runs_.size()));
        gains[at].worst = std::min(gains[at].worst, in_run[at]);
      }
    }
    return gains;
  }

  bool fits_memory(const Selection& selection) {
    return std::ranges::all_of(runs_, [&](TrainingRun& run) {
      const double base = run.peak_bytes({});
      return run.peak_bytes(design_of(selection).pools) <=
             base + std::max(base * tuning_.memory_percent / 100, kFreeBytes);
    });
  }

  void try_alone() {
    const std::vector<Gains> gains =
        gains_of(mapped(candidates_, [](const PoolCandidate& it) { return design_of({&it}); }));
    for (size_t at = 0; at < gains.size(); ++at) candidates_[at].gains = gains[at];
  }

  /// Adds those of the offers, in turn, that are for other groups and keep within the budget.
  Selection extended(Selection selection, const Selection& offers) {
    for (const PoolCandidate* offer : offers) {
      if (overlaps(selection, *offer)) continue;
      selection.push_back(offer);
      if (!fits_memory(selection)) selection.pop_back();
    }
    return selection;
  }

  /// The candidates that lose on no input, best first.
  Selection promising(bool shared) const {
    Selection found;
    for (const PoolCandidate& it : candidates_) {
      if ((it.members.size() > 1) == shared && it.gains->mean > 1 &&
          it.gains->worst >= kToleratedGain) {
        found.push_back(&it);
      }
    }
    std::ranges::stable_sort(found, std::greater(), [](const PoolCandidate* it) {
      const double closer = it->owners.closeness - it->owners.plain_closeness;
      return it->gains->mean * (1 + kWorthOfCloseness * closer) /
             (closer > 0 ? kWorthComplexity : 1);
    });
    return found;
  }

  /// Gains do not add up, so whole plans are replayed: the best pool for each busy group, that with
  /// pools for all other groups, and that with each shared pool.
  Selection try_together() {
    Selection others;
    for (const PoolCandidate& it : candidates_) {
      if (it.members.size() == 1 && !it.members.front().hint) others.push_back(&it);
    }
    const Selection minor = mapped(minor_, [](const PoolCandidate& it) { return &it; });
    const Selection separate = promising(false);
    std::vector<Selection> plans{extended({}, separate)};
    plans.push_back(extended(plans.back(), minor));
    plans.push_back(extended(plans.back(), others));
    const size_t simple_count = plans.size();
    const Selection shared = promising(true);
    for (const PoolCandidate* it : shared) {
      plans.push_back(extended(extended(extended(extended({}, {it}), shared), separate), minor));
    }
    const std::vector<Gains> gains =
        gains_of(mapped(plans, [](const Selection& it) { return design_of(it); }));
    Selection best;
    double best_gain = 1;
    for (size_t at = 0; at < plans.size(); ++at) {
      const double gain = gains[at].mean / (at < simple_count ? 1 : kWorthComplexity);
      if (gain <= best_gain || gains[at].worst < kToleratedGain) continue;
      best = plans[at];
      best_gain = gain;
    }
    return best;
  }

  std::optional<double> whole_run_gain(const Design& design) const {
    double mean = 1;
    for (const TrainingRun& run : runs_) {
      const std::optional<double> gain = run.whole_run_gain(design);
      if (!gain) return {};
      mean *= std::pow(*gain, 1 / static_cast<double>(runs_.size()));
    }
    return mean;
  }

  /// A pool for each group, whatever the model says of it.
  Selection for_every_group(bool prefers_owners) const {
    Selection all;
    for (const PoolCandidate& it : candidates_) {
      if (it.members.size() > 1) continue;
      // A group's pools by owner follow its plain one, the closest last.
      if (!it.members.front().hint) all.push_back(&it);
      if (prefers_owners) all.back() = &it;
    }
    for (const PoolCandidate& it : minor_) all.push_back(&it);
    return all;
  }

  /// Whether the pools gain enough, and harm no input as it is.
  bool gains_clearly(const Selection& chosen) {
    if (chosen.empty()) return false;
    const std::vector<Gains> gains = gains_of({design_of(chosen, true), design_of(chosen)});
    return gains[1].mean >= kLeastPlanGain && gains[0].worst >= kToleratedGain;
  }

  PoolSet set_of(std::string name, const Selection& chosen) {
    PoolSet set{std::move(name)};
    list_pools(chosen, set);
    list_left_alone(chosen, set);
    if (chosen.empty()) return set;
    const std::vector<Gains> gains = gains_of({design_of(chosen, true), design_of(chosen)});
    set.training_gain = gains[0].mean;
    set.gain = gains[1].mean;
    set.whole_run_gain = whole_run_gain(design_of(chosen, true));
    set.memory_ratio = 0;
    for (TrainingRun& run : runs_) {
      set.memory_ratio =
          std::max(set.memory_ratio, run.peak_bytes(design_of(chosen).pools) / run.peak_bytes({}));
    }
    return set;
  }

  TunedContext context_of(const PoolMember& member, Catalog& catalog) const {
    const CallGroup& group = calls_.groups[member.group];
    Namer& namer = runs_[group.run].replay().recording().namer();
    Origin origin = namer.catalog().origins[namer.origin_of_context(group.context)];
    origin.allocations = group.allocations;
    origin.pc.module = index_or_append(catalog.modules, namer.catalog().modules[origin.pc.module]);
    return {{group.calls, member.hint},
            origin,
            group.least_bytes,
            group.most_bytes,
            time_share(member.group)};
  }

  void list_pools(const Selection& chosen, PoolSet& set) const {
    for (const PoolCandidate* candidate : chosen) {
      TunedPool pool{.closeness = candidate->owners.closeness,
                     .plain_closeness = candidate->owners.plain_closeness,
                     .has_small_owners = candidate->members.front().has_small_owners};
      if (candidate->gains) pool.gain = candidate->gains->mean;
      for (const PoolMember& member : candidate->members)
        pool.contexts.push_back(context_of(member, tuning_.catalog));
      set.pools.push_back(std::move(pool));
    }
  }

  void list_left_alone(const Selection& chosen, PoolSet& set) {
    for (const GroupId group : busy_) {
      if (has_pool_for(chosen, group)) continue;
      const PoolCandidate* best = nullptr;
      for (const PoolCandidate& it : candidates_) {
        if (it.members.size() > 1 || !it.has(group)) continue;
        if (best == nullptr || it.gains->mean > best->gains->mean) best = &it;
      }
      Selection with_it = chosen;
      with_it.push_back(best);
      const bool is_too_large = best->gains->mean >= kWorthComplexity && !fits_memory(with_it);
      set.left_alone.push_back({context_of({group}, tuning_.catalog),
                                is_too_large ? Refusal::Cause::memory : Refusal::Cause::no_gain,
                                best->gains->mean});
    }
  }

  std::deque<TrainingRun>& runs_;
  const CallGroups& calls_;
  Tuning& tuning_;
  /// Most time first.
  std::vector<GroupId> busy_;
  std::vector<PoolCandidate> candidates_;
  std::vector<PoolCandidate> minor_;
};

}  // namespace

void propose_pools(std::deque<TrainingRun>& runs, const CallGroups& calls, Tuning& tuning) {
  PoolProposer(runs, calls, tuning).run();
}

}  // namespace refprof

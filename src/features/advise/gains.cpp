// Times each change, and works out its gains for its loop and for the whole run.
#include <cmath>
#include <numeric>

#include "analysis/patterns/nest_timing.h"
#include "base/parallel.h"
#include "features/advise/survey.h"

namespace refprof {

namespace {

/// A loop's real gain is taken to lie between these powers of its modelled gain.
constexpr double kLeastTrust = 0.5;
constexpr double kMostTrust = 1.6;
/// A gain that counts on vectors has less room to be better still.
constexpr double kMostTrustInVectors = 1.1;
/// Another container also saves branches, and lets one look-up overlap with the next.
constexpr double kMostTrustInContainers = 3;
constexpr double kUnsharedReferenceNs = 0.7;
/// Without samples, the references are taken to have at least this share of the run's time.
constexpr double kLeastModelledShare = 0.4;
constexpr uint64_t kVectorBytes = 32;
constexpr uint64_t kMostLanes = 8;
/// A larger tile has to gain this much more than a smaller one.
constexpr double kWorthLargerTile = 1.03;

/// The times of the uses after a change, by UseId. They differ if the compiler decides the outcome.
struct Aftermath {
  std::vector<double> likely;
  std::vector<double> worst = likely;
  std::vector<double> best = likely;
  double most_trust = kMostTrust;
};

double sum_over(std::span<const UseId> uses, std::span<const double> use_ns) {
  return std::transform_reduce(uses.begin(), uses.end(), 0.0, std::plus(),
                               [&](UseId use) { return use_ns[use]; });
}

class Trier {
 public:
  Trier(const Replay& replay, const Advice& advice, const Survey& survey)
      : replay_(replay),
        advice_(advice),
        survey_(survey),
        before_(mapped(survey.uses, &UseCounts::ns)) {}

  std::vector<Finding> run(std::vector<Finding> trials) const {
    std::vector<Aftermath> outcomes(trials.size());
    std::vector<std::vector<Variant>> variants(trials.size());
    run_in_parallel(trials.size(), [&](size_t at) {
      Finding& trial = trials[at];
      const Remedy remedy = trial.change.remedy;
      const std::optional<Nest>& nest = survey_.nests[trial.traversal];
      if (nest && (remedy == Remedy::interchange || remedy == Remedy::tile)) {
        outcomes[at] = remedy == Remedy::tile ? tile(trial, *nest) : interchange(trial, *nest);
      } else {
        variants[at] = variants_for(trial);
      }
    });
    std::vector<Variant> all;
    for (const std::vector<Variant>& some : variants)
      all.insert(all.end(), some.begin(), some.end());
    const std::vector<Timing> timings = replay_.time("trying changes", all);
    for (size_t at = 0, next = 0; at < trials.size(); next += variants[at++].size()) {
      if (variants[at].size() == 1) outcomes[at] = {realised(trials[at], timings[next].use_ns)};
      if (variants[at].size() == 2)
        outcomes[at] = extended(trials[at], timings[next], timings[next + 1]);
      allow_for_doubts(trials[at], outcomes[at]);
      add_gains(trials[at], outcomes[at]);
    }
    return trials;
  }

 private:
  /// A layout that is learnt from the order of visits is timed only on later ones, and so comes
  /// with the unchanged run on those.
  std::vector<Variant> variants_for(Finding& trial) const {
    std::vector<Variant> variants{variant_for(trial, replay_, advice_, survey_)};
    const Traversal& traversal = advice_.traversals[trial.traversal];
    if (trial.change.remedy == Remedy::tile) {
      const Reread& reread = *traversal.evidence.reread;
      const Site& site = advice_.sites[traversal.site];
      const uint64_t turn_bytes = reread.goes_by_rows() ? reread.bytes_per_turn
                                  : site.is_array       ? site.layout.size_bytes
                                                        : std::abs(traversal.stride_bytes);
      trial.tile_size = std::bit_floor(tile_bytes_on(advice_.machine) / trial.together.size() /
                                           std::max<uint64_t>(turn_bytes, 1) |
                                       1);
    }
    if (trial.change.placement != Placement::by_visit) return variants;
    variants.push_back({.machine = variants[0].machine, .paces = survey_.paces});
    variants[0].first_timed_batch = variants[1].first_timed_batch = middle_batch(trial.traversal);
    return variants;
  }

  /// Widens the range by what the model cannot know of the change.
  void allow_for_doubts(const Finding& trial, Aftermath& after) const {
    if (may_be_prefetched_already(trial)) after.worst = before_;
    if (trial.change.remedy == Remedy::container) after.most_trust = kMostTrustInContainers;
    if (trial.change.remedy != Remedy::pad) return;
    // All that makes a contended loop slow may come from the sharing.
    for (const UseId use : survey_.code[trial.traversal].body)
      after.best[use] =
          std::min(after.best[use], survey_.uses[use].run_references * kUnsharedReferenceNs);
  }

  /// In a loop with little work, the processor may look as far ahead by itself as a prefetch does.
  bool may_be_prefetched_already(const Finding& trial) const {
    const Traversal& traversal = advice_.traversals[trial.traversal];
    const UseId lead = survey_.code[trial.traversal].members.front();
    return trial.change.prefetch_distance != 0 && traversal.kind != WalkKind::pointer_chain &&
           survey_.paces[lead].window >= 2 * trial.change.prefetch_distance;
  }

  /// The model's huge pages end nearly all page walks, and a machine's may not.
  std::vector<double> realised(const Finding& trial, std::vector<double> after) const {
    const double left =
        static_cast<double>(advice_.machine.delays.walk_percent_on_huge_pages) / 100;
    for (size_t use = 0; trial.change.huge_pages && use < after.size(); ++use)
      after[use] = std::lerp(after[use], before_[use], left);
    return after;
  }

  /// The first batch of the excerpt that lies after half of the traversal's references.
  size_t middle_batch(uint32_t traversal) const {
    const UseId lead = survey_.code[traversal].members.front();
    double left = survey_.uses[lead].run_references / 2;
    size_t at = 0;
    for (; left > 0 && at < replay_.excerpt().size(); ++at) {
      const Batch& batch = replay_.excerpt()[at];
      left -= batch.weight * static_cast<double>(std::ranges::count(batch.steps, lead, &Step::use));
    }
    return at;
  }

  /// Takes the traversal's loop to change all through the run as it does in the later part.
  Aftermath extended(const Finding& trial, const Timing& changed, const Timing& unchanged) const {
    std::vector<double> after = before_;
    for (size_t use = 0; use < changed.use_ns.size(); ++use)
      after[use] += changed.use_ns[use] - unchanged.use_ns[use];
    const std::vector<UseId>& body = survey_.code[trial.traversal].body;
    const double late_ns = sum_over(body, unchanged.use_ns);
    const double kept = late_ns == 0 ? 1 : sum_over(body, changed.use_ns) / late_ns;
    for (const UseId use : body) after[use] = before_[use] * kept;
    return {after};
  }

  std::vector<double> with_faster_loop(const Finding& trial, double gain) const {
    std::vector<double> after = before_;
    for (const UseId use : survey_.code[trial.traversal].body) after[use] = before_[use] / gain;
    return after;
  }

  double turn_ns(const Nest& nest, const NestOrder& order) const {
    return time_nest(nest, order, as_typical_server(advice_.machine), survey_.paces);
  }

  /// A loop along the rows can be vectorised, and a trace cannot tell whether the compiler will.
  Aftermath interchange(const Finding& trial, const Nest& nest) const {
    const double now_ns = turn_ns(nest, {});
    const double scalar = now_ns / turn_ns(nest, {.is_swapped = true});
    const uint64_t lanes = std::clamp<uint64_t>(
        std::min(kVectorBytes / std::abs(nest.column_step), nest.columns / 8), 1, kMostLanes);
    const double vector =
        std::max(scalar, now_ns / turn_ns(nest, {.is_swapped = true, .lanes = lanes}));
    return {with_faster_loop(trial, std::sqrt(scalar * vector)), with_faster_loop(trial, scalar),
            with_faster_loop(trial, vector), kMostTrustInVectors};
  }

  Aftermath tile(Finding& trial, const Nest& nest) const {
    double least_ns = INFINITY;
    for (const uint64_t size : {8, 16, 32, 64, 128}) {
      const double ns = turn_ns(nest, {size, size});
      if (ns * kWorthLargerTile >= least_ns) continue;
      least_ns = ns;
      trial.tile_size = size;
    }
    return {with_faster_loop(trial, turn_ns(nest, {}) / least_ns)};
  }

  /// A change to a whole site is told for the loop that it saves most time.
  void choose_traversal(Finding& finding, std::span<const double> after) const {
    const auto saved_ns = [&](uint32_t index) {
      return survey_.loop_ns(index) - sum_over(survey_.code[index].body, after);
    };
    const Change& change = finding.change;
    const uint32_t site = advice_.traversals[finding.traversal].site;
    const bool is_of_several_sites = change.huge_pages || change.remedy == Remedy::align;
    if (change.is_for_one_traversal() && !is_of_several_sites) return;
    for (uint32_t other = 0; other < survey_.code.size(); ++other) {
      const Traversal& traversal = advice_.traversals[other];
      const bool is_concerned = is_of_several_sites
                                    ? std::ranges::count(finding.together, other) > 0
                                    : traversal.site == site;
      if (!is_concerned || saved_ns(other) <= saved_ns(finding.traversal)) continue;
      finding.traversal = other;
      if (change.fields != FieldChange::none || change.remedy == Remedy::pack) continue;
      finding.fields = traversal.hot_fields;
      finding.node_bytes = advice_.sites[traversal.site].layout.size_bytes;
    }
  }

  void add_gains(Finding& finding, const Aftermath& after) const {
    const Change& change = finding.change;
    const Traversal& tried = advice_.traversals[finding.traversal];
    // Copying the nodes, or linking each to a later one for the prefetches, takes a walk over them.
    const bool needs_a_walk =
        change.placement == Placement::by_visit ||
        (change.prefetch_distance != 0 && tried.kind == WalkKind::pointer_chain);
    const double walks = needs_a_walk ? 1 / tried.repetitions() : 0;
    const double added_ns = walks * survey_.loop_ns(finding.traversal);
    const auto run_gain = [&](const std::vector<double>& use_ns) {
      return advice_.run_ns / std::reduce(use_ns.begin(), use_ns.end(), added_ns);
    };
    choose_traversal(finding, after.likely);
    finding.loop_gain = survey_.loop_ns(finding.traversal) /
                        std::max(1.0, sum_over(survey_.code[finding.traversal].body, after.likely));
    finding.merit = finding.run_gain = run_gain(after.likely);
    finding.stall_removed =
        std::min(1.0, ratio(advice_.run_ns * (1 - 1 / finding.run_gain), advice_.stall_ns));
    GainRange& range = finding.range;
    if (const std::optional<RealTime>& time = survey_.real_time) {
      const double added_share = walks * tried.time_share.value_or(0);
      finding.whole_run_gain = time->gain(after.likely, added_share);
      if (advice_.is_machine_measured) finding.merit = *finding.whole_run_gain;
      range = {time->gain(after.worst, added_share, kLeastTrust),
               time->gain(after.best, added_share, after.most_trust)};
    } else {
      const double kept = std::pow(run_gain(after.worst), -kLeastTrust);
      range = {1 / (1 - kLeastModelledShare * (1 - kept)), run_gain(after.best)};
    }
    const double likely = finding.whole_run_gain.value_or(finding.run_gain);
    // A large gain in a small loop would give a narrow range, but the loop's share is unsure too.
    range = {std::min({range.low, range.high, likely, std::pow(likely, kLeastTrust)}),
             std::max({range.low, range.high, likely})};
  }

  const Replay& replay_;
  const Advice& advice_;
  const Survey& survey_;
  /// By UseId.
  std::vector<double> before_;
};

}  // namespace

std::vector<Finding> try_changes(std::vector<Finding> trials, const Replay& replay,
                                 const Advice& advice, const Survey& survey) {
  return Trier(replay, advice, survey).run(std::move(trials));
}

}  // namespace refprof

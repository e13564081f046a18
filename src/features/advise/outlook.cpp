// Finds where a run's time goes, and whether larger data would bring out a problem. For that it
// tries the changes again on smaller caches.
#include <set>

#include "analysis/machine/clock.h"
#include "analysis/profile/sampled_places.h"
#include "features/advise/survey.h"

namespace refprof {

namespace {

constexpr size_t kMaxHotSpots = 3;
constexpr double kLeastHotShare = 0.05;
/// Less data is more likely a table of fixed size than something that grows with the input.
constexpr uint64_t kLeastForecastBytes = 32 << 10;

std::vector<HotSpot> hot_spots_of(const Survey& survey, const Advice& advice) {
  std::vector<HotSpot> spots;
  if (advice.time.is_sampled) {
    const RunShares shares = shares_of(advice.profile);
    const bool has_hot_loop = !shares.loops.empty() && shares.loops.front().time >= kLeastHotShare;
    for (const CodeShare& it : has_hot_loop ? shares.loops : shares.functions)
      spots.push_back({it.pc, it.time});
  } else {
    std::set<uint32_t> parts;
    for (size_t index = 0; index < survey.code.size(); ++index) {
      if (parts.insert(survey.code[index].part).second)
        spots.push_back({advice.traversals[index].own_pc(), survey.loop_ns(index) / advice.run_ns});
    }
  }
  std::ranges::stable_sort(spots, std::greater(), &HotSpot::share);
  std::erase_if(spots, [](const HotSpot& spot) { return spot.share < kLeastHotShare; });
  spots.resize(std::min(spots.size(), kMaxHotSpots));
  return spots;
}

double streaming_share_of(const Survey& survey, const Advice& advice) {
  constexpr double kLeastBandwidthShare = 0.5;
  if (!survey.real_time) return 0;
  // By loop: its share of the time, and the share that memory needs to deliver its lines.
  std::map<uint32_t, std::pair<double, double>> loops;
  for (size_t index = 0; index < survey.code.size(); ++index) {
    const Traversal& traversal = advice.traversals[index];
    const OffsetUse& offsets = survey.uses[survey.code[index].members.front()].offsets;
    if (traversal.kind != WalkKind::stride ||
        offsets.most_offset - offsets.least_offset < advice.machine.levels.back().size_bytes())
      continue;
    const double lines =
        static_cast<double>(traversal.visits) * traversal.lines_per_visit / advice.bursts.share;
    auto& [share, bus_share] = loops[survey.code[index].part];
    share = traversal.time_share.value_or(0);
    bus_share += lines * to_ns(advice.machine.delays.stream_occupancy[kMemory]) /
                 survey.real_time->sampled_ns();
  }
  double sum = 0;
  for (const auto& [part, shares] : loops)
    sum += shares.second > kLeastBandwidthShare * shares.first ? shares.first : 0;
  return sum;
}

/// The smallest cache that removes nine tenths of the misses that any cache can.
uint64_t bytes_in_use(const Site& site) {
  const std::vector<MissRate>& rates = site.working_set;
  const double enough = rates.back().share + (rates.front().share - rates.back().share) / 10;
  return std::ranges::find_if(rates, [&](const MissRate& it) { return it.share <= enough; })
      ->cache_bytes;
}

HierarchyShape shrunk(HierarchyShape machine, uint64_t factor) {
  uint64_t least_lines = 64;
  for (CacheShape& level : machine.levels) {
    level.ways = std::min(level.ways, 16U);
    const uint64_t lines =
        std::max(level.lines / factor, std::exchange(least_lines, 2 * least_lines));
    level.lines =
        static_cast<uint32_t>(round_up(std::min<uint64_t>(lines, level.lines), level.ways));
  }
  return machine;
}

std::optional<Finding> best_with_smaller_caches(uint64_t factor, const Replay& replay,
                                                Survey survey, Advice advice) {
  advice.machine = shrunk(advice.machine, factor);
  time_run(replay, survey, advice);
  survey.real_time.reset();
  advice.time = {};
  for (TraversalCode& code : survey.code) {
    code.stall_ns = 0;
    for (const UseId use : code.members) code.stall_ns += survey.uses[use].stall_ns();
  }
  std::vector<Finding> trials = plan_trials(advice, survey);
  // The pages have not shrunk with the caches.
  std::erase_if(trials, [&](const Finding& trial) {
    return trial.change.huge_pages ||
           bytes_in_use(advice.sites[advice.traversals[trial.traversal].site]) <
               kLeastForecastBytes;
  });
  rank_findings(try_changes(std::move(trials), replay, advice, survey), advice);
  return advice.findings.empty() ? std::nullopt : std::optional(advice.findings.front());
}

std::optional<Forecast> forecast_of(const Replay& replay, const Survey& survey,
                                    const Advice& advice) {
  // Bursts show only a part of large data, which would pass for small.
  if (advice.bursts.bursts > 0 &&
      replay.recording().facts().peak_heap_bytes > advice.machine.levels.back().size_bytes())
    return {};
  uint64_t bytes = 0;
  for (size_t index = 0; index < survey.code.size(); ++index) {
    if (survey.loop_ns(index) >= kLeastHotShare * advice.run_ns)
      bytes = std::max(bytes, bytes_in_use(advice.sites[advice.traversals[index].site]));
  }
  if (bytes < kLeastForecastBytes) return {};
  for (const CacheShape& level : std::span(advice.machine.levels).subspan(1)) {
    const uint64_t factor = std::bit_ceil(2 * level.size_bytes()) / bytes;
    if (factor < 2) continue;
    if (const std::optional<Finding> best =
            best_with_smaller_caches(factor, replay, survey, advice)) {
      const uint64_t now = bytes_in_use(advice.sites[advice.traversals[best->traversal].site]);
      return Forecast{*best, now, now * factor};
    }
  }
  return {};
}

}  // namespace

void add_outlook(const Replay& replay, const Survey& survey, Advice& advice) {
  advice.time.hot_spots = hot_spots_of(survey, advice);
  advice.time.streaming_share = streaming_share_of(survey, advice);
  if (advice.findings.empty()) advice.forecast = forecast_of(replay, survey, advice);
}

}  // namespace refprof

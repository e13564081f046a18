// Races mixes in shuffled rounds, and drops one as soon as the noise cannot explain its lag.
#include "features/tune/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include "base/lists.h"

namespace refprof {
namespace {

/// Gains and lags are logarithms of ratios. A part must be worth this much to be in a mix.
constexpr double kWorthOfPart = 0.01;
/// Huge pages may gain nothing alone and much under pools or another allocator.
constexpr double kToleratedLoss = 0.04;
constexpr double kNoiseUntilKnown = 0.04;
constexpr double kLagInOneRun = 0.35;
constexpr size_t kMostRounds = 12;
constexpr size_t kMostMixes = 10;
/// Of the time that is left when the stage begins.
constexpr double kShareOfSingles = 0.5;
constexpr double kShareOfMixes = 0.75;

/// Noise only ever slows a run, so the slowest third is left out.
double typical_log(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  seconds.resize(seconds.size() - seconds.size() / 3);
  double sum = 0;
  for (const double it : seconds) sum += std::log(it);
  return sum / static_cast<double>(seconds.size());
}

double gain_of(const PairedTimes& times) {
  return typical_log(times.plain) - typical_log(times.own);
}

double cost_of_parts(const Mix& mix) {
  return kWorthOfPart * static_cast<double>(mix.size() - std::ranges::count(mix, 0));
}

class Search {
 public:
  Search(Stopwatch& stopwatch, double plain_seconds) : stopwatch_(stopwatch) {
    latest_[{}] = plain_seconds;
  }

  SearchResult run(const std::vector<Mix>& singles, const std::vector<Mix>& controls) {
    time_singles(singles, controls);
    for (const Mix& control : controls) gains_.erase(control);
    const Mix winner = race(promising_mixes(), kShareOfMixes).value_or(kPlainMix);
    std::vector<Mix> distances(winner[kLoopsPart] != 0 ? kDistanceCount : 1, winner);
    for (size_t at = 0; at < distances.size(); ++at)
      distances[at][kDistancePart] = static_cast<uint8_t>(at);
    return {race(distances, 1).value_or(kPlainMix), alone_};
  }

 private:
  double seconds_for(const std::vector<Mix>& mixes) const {
    double sum = 0;
    for (const Mix& mix : mixes) sum += latest_.at(latest_.contains(mix) ? mix : kPlainMix);
    return sum;
  }

  /// Those that must not be used are missing from the result, and so are those that had no time.
  std::map<Mix, double> time_round(std::vector<Mix> mixes) {
    std::ranges::shuffle(mixes, random_);
    std::map<Mix, double> times;
    for (const Mix& mix : mixes) {
      if (stopwatch_.seconds_left() <= 0) break;
      const std::optional<double> seconds = stopwatch_.seconds_of(mix);
      if (!seconds) {
        ruled_out_.insert(mix);
        gains_.erase(mix);
        continue;
      }
      if (latest_.contains(mix)) changes_.push_back(std::abs(std::log(*seconds / latest_[mix])));
      times[mix] = latest_[mix] = *seconds;
    }
    return times;
  }

  /// How far two mixes of the same speed may differ after so many rounds.
  double margin(size_t rounds) {
    // The median change between two runs is about one standard deviation.
    std::ranges::sort(changes_);
    const double noise = changes_.size() < 5 ? kNoiseUntilKnown : changes_[changes_.size() / 2];
    return 2 * noise * std::sqrt(2 / static_cast<double>(rounds));
  }

  void time_singles(std::vector<Mix> alive, const std::vector<Mix>& controls) {
    const double end = stopwatch_.seconds_left() * (1 - kShareOfSingles);
    const auto fits = [&](double until) {
      return seconds_for(alive) + latest_[{}] <= stopwatch_.seconds_left() - until;
    };
    alive.insert(alive.end(), controls.begin(), controls.end());
    while (alive.size() > 1 && !fits(end / 2)) alive.pop_back();
    for (size_t round = 1; round <= kMostRounds && !alive.empty() && (round == 1 || fits(end));
         ++round) {
      std::vector<Mix> mixes = alive;
      mixes.emplace_back();
      std::map<Mix, double> times = time_round(mixes);
      for (const Mix& mix : alive) {
        if (!times.contains(mix)) continue;
        alone_[mix].plain.push_back(times.contains({}) ? times[{}] : latest_[{}]);
        alone_[mix].own.push_back(times[mix]);
        gains_[mix] = gain_of(alone_[mix]);
      }
      std::erase_if(alive, [&](const Mix& it) {
        // One run can be slowed by anything, so it takes a wide lag to lose by it.
        return !gains_.contains(it) ||
               has_lost(it, round == 1 ? std::max(kLagInOneRun, margin(1)) : margin(round),
                        controls);
      });
    }
  }

  bool has_lost(const Mix& single, double lag, const std::vector<Mix>& controls) const {
    double to_beat = kWorthOfPart;
    for (const auto& [other, gain] : gains_) {
      if (part_of(other) == part_of(single) && std::ranges::count(controls, other) == 0)
        to_beat = std::max(to_beat, gain);
    }
    return gains_.at(single) + lag < to_beat;
  }

  /// The best choices for a part, and none.
  std::vector<Mix> choices_for(Part part, size_t most) const {
    std::vector<Mix> choices;
    for (const auto& [single, gain] : gains_) {
      if (part_of(single) == part && gain > (part == kPagesPart ? -kToleratedLoss : 0))
        choices.push_back(single);
    }
    std::ranges::sort(choices, std::greater(), [&](const Mix& it) { return gains_.at(it); });
    choices.resize(std::min(choices.size(), most));
    choices.emplace_back();
    return choices;
  }

  /// Pools, an allocator and prefetching cure the same misses, so only the best of them is expected
  /// to keep all of its gain.
  double expected_gain(const Mix& mix) const {
    const auto gain = [&](Part part) {
      return mix[part] != 0 ? gains_.at(only(part, mix[part])) : 0;
    };
    const double layout = std::max(gain(kPoolsPart), gain(kAllocatorPart));
    return std::max(layout, gain(kLoopsPart)) + std::min(layout, gain(kLoopsPart)) / 2 +
           std::max(gain(kPagesPart), kWorthOfPart) * (mix[kPagesPart] != 0 ? 1 : 0) -
           cost_of_parts(mix) / 2;
  }

  std::vector<Mix> promising_mixes() const {
    std::vector<Mix> mixes{Mix()};
    for (const Part part : {kLoopsPart, kPoolsPart, kPagesPart, kAllocatorPart}) {
      std::vector<Mix> longer;
      for (const Mix& choice : choices_for(part, 2)) {
        for (Mix mix : mixes) {
          mix[part] = choice[part];
          longer.push_back(mix);
        }
      }
      mixes = longer;
    }
    std::erase(mixes, kPlainMix);
    std::ranges::stable_sort(mixes, std::greater(),
                             [&](const Mix& it) { return expected_gain(it); });
    return varied(mixes);
  }

  /// First the best single part, which is known to work. Then the best mix of each set of parts,
  /// and only then other choices for the same parts.
  std::vector<Mix> varied(const std::vector<Mix>& ranked) const {
    const auto parts_of = [](const Mix& mix) {
      return mapped(mix, [](uint8_t it) { return it != 0; });
    };
    std::map<std::vector<bool>, int> earlier;
    std::vector<std::pair<double, Mix>> ordered;
    bool has_single = false;
    for (const Mix& mix : ranked) {
      const bool is_first_single = gains_.contains(mix) && !std::exchange(has_single, true);
      ordered.emplace_back(
          is_first_single ? HUGE_VAL : expected_gain(mix) - kToleratedLoss * earlier[parts_of(mix)],
          mix);
      ++earlier[parts_of(mix)];
    }
    std::ranges::stable_sort(ordered, std::greater(), &std::pair<double, Mix>::first);
    ordered.resize(std::min(ordered.size(), kMostMixes));
    return mapped(ordered, &std::pair<double, Mix>::second);
  }

  /// The mixes are in order of promise, which decides if there is no time. Nothing if all that
  /// were in the race are ruled out.
  std::optional<Mix> race(std::vector<Mix> alive, double share) {
    const double end = stopwatch_.seconds_left() * (1 - share);
    const auto rounds_left = [&] { return (stopwatch_.seconds_left() - end) / seconds_for(alive); };
    while (alive.size() > 1 && rounds_left() < (alive.size() > 4 ? 1.5 : 1)) alive.pop_back();
    std::map<Mix, std::vector<double>> times;
    const auto score = [&](const Mix& it) { return typical_log(times[it]) + cost_of_parts(it); };
    for (size_t round = 1; round <= kMostRounds && alive.size() > 1; ++round) {
      const std::map<Mix, double> latest = time_round(alive);
      std::erase_if(alive, [&](const Mix& it) { return ruled_out_.contains(it); });
      if (alive.empty() || latest.size() < alive.size()) break;
      for (const auto& [mix, seconds] : latest) times[mix].push_back(seconds);
      std::ranges::sort(alive, {}, score);
      const double slowest =
          score(alive.front()) + std::max(margin(round), round == 1 ? kLagInOneRun : 0);
      // If time is short, the field shrinks so that the leaders get more rounds.
      while (alive.size() > 1 &&
             (score(alive.back()) > slowest || rounds_left() < (alive.size() > 2 ? 2 : 1)))
        alive.pop_back();
    }
    return alive.empty() ? std::nullopt : std::optional(alive.front());
  }

  Stopwatch& stopwatch_;
  std::mt19937 random_;
  /// The seconds of each mix's latest run.
  std::map<Mix, double> latest_;
  std::vector<double> changes_;
  std::set<Mix> ruled_out_;
  std::map<Mix, PairedTimes> alone_;
  /// Of the singles that may be used.
  std::map<Mix, double> gains_;
};

}  // namespace

SearchResult search_mixes(Stopwatch& stopwatch, double plain_seconds,
                          const std::vector<Mix>& singles, const std::vector<Mix>& controls) {
  return Search(stopwatch, plain_seconds).run(singles, controls);
}

}  // namespace refprof

// Shares out the time between the search and fresh rounds for its winner, which a search flatters.
#include "features/tune/measuring.h"

#include <cmath>

#include "base/error.h"
#include "base/numbers.h"
#include "features/tune/candidates.h"
#include "features/tune/trial_runs.h"

namespace refprof {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kDefaultSeconds = 60;
constexpr double kDefaultRuns = 30;
/// In a shorter run, starting the process is too much of what is timed.
constexpr double kLeastRunSeconds = 0.05;
/// A round has two plain runs and the winner's.
constexpr double kRunsInRound = 3;
constexpr size_t kLeastRounds = 3;
constexpr size_t kRoundsToStopEarly = 8;
constexpr size_t kMostConfirmingRounds = 60;
constexpr double kLeastSearchRuns = 4;
constexpr double kShareOfConfirming = 0.35;
/// A search of so many runs has room for a control that it cannot choose.
constexpr double kRunsForControls = 40;
/// A loop that saves less of the run is not worth its risk.
constexpr double kLeastSavedShare = 0.005;
/// A smaller training run says little about a large one.
constexpr uint64_t kSmallPeakBytes = 16 << 20;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class Measurer final : public Stopwatch {
 public:
  /// The times are in seconds from the start of `tune`.
  Measurer(const Tuning& tuning, TrialRuns& runs, const TimedRun& first, Clock::time_point start,
           double end)
      : candidates_(tuning, first.seconds, first.peak_bytes),
        runs_(runs),
        plain_seconds_(first.seconds),
        start_(start),
        end_(end) {
    search_end_ = end - std::max((end - seconds_since(start)) * kShareOfConfirming,
                                 kLeastRounds * kRunsInRound * first.seconds);
  }

  std::optional<double> seconds_of(const Mix& mix) override {
    return mix == kPlainMix ? runs_.run_plain() : runs_.run(plan_for(mix));
  }
  double seconds_left() const override { return search_end_ - seconds_since(start_); }

  Tuning run(Progress& progress) {
    std::vector<Mix> controls;
    if (seconds_left() > kRunsForControls * plain_seconds_)
      controls.push_back(Candidates::site_pools());
    progress.begin("timing candidates", "runs");
    // A second plain run shows whether the output varies, before any other is judged by it.
    runs_.run_plain();
    const std::vector<Mix> singles = candidates_.singles();
    for (const Mix& single : singles) {
      if (single[kLoopsPart] != 0) sift_loops(single);
    }
    const SearchResult found = search_mixes(*this, plain_seconds_, candidates_.singles(), controls);
    Tuning best = without_idle_loops(found.best);
    Measurement measured;
    progress.begin("confirming the winner", "runs");
    if (!best.is_empty()) measured.winner = confirm(best);
    if (!measured.is_confirmed()) best = candidates_.tuning_of({});
    list_trials(singles, found, best, measured);
    measured.runs = runs_.count();
    measured.plain_seconds = plain_seconds_;
    measured.output_check = runs_.output_check();
    best.measured = measured;
    if (best.is_empty() && runs_.plain_peak_bytes() < kSmallPeakBytes) {
      best.notes.emplace_back(
          "the data of this run fits the caches; if real inputs are larger, train on one of their "
          "size");
    }
    return best;
  }

 private:
  /// A run or three show which loops of a set switch themselves off. Those only disturb the others.
  void sift_loops(const Mix& single) {
    if (seconds_left() < 2 * plain_seconds_) return;
    TrialPlan& plan = plan_for(single);
    const uint32_t runs = seconds_left() > kRunsForControls * plain_seconds_ ? 3 : 1;
    for (uint32_t run = 0; run < runs; ++run) runs_.run(plan);
    if (plan.flaw && plan.flaw != Flaw::memory) return;
    candidates_.sift_loops(
        single, [&](size_t loop) { return plan.effect_of(loop).saved_share >= kLeastSavedShare; });
    if (std::ranges::count(candidates_.singles(), single) != 0) {
      plans_.erase(single);
    } else {
      plan.flaw = Flaw::idle;
    }
  }

  /// With the memory that its other parts have taken alone, which its streams cannot have.
  Tuning tuning_of(const Mix& mix) const {
    Tuning tuning = candidates_.tuning_of(mix);
    for (const Part part : {kPoolsPart, kPagesPart, kAllocatorPart}) {
      const auto plan = plans_.find(only(part, mix[part]));
      if (plan == plans_.end()) continue;
      tuning.measured_growth +=
          std::max(ratio(plan->second.peak_bytes, runs_.plain_peak_bytes()) - 1, 0.0);
    }
    return tuning;
  }

  TrialPlan& plan_for(const Mix& mix) {
    if (const auto known = plans_.find(mix); known != plans_.end()) return known->second;
    const bool has_plan = mix != Candidates::site_pools();
    return plans_
        .try_emplace(mix, runs_.program(), has_plan ? std::optional(tuning_of(mix)) : std::nullopt)
        .first->second;
  }

  /// Leaves out the loops that switched themselves off, or gained next to nothing.
  Tuning without_idle_loops(const Mix& mix) {
    Tuning tuning = tuning_of(mix);
    if (const auto plan = plans_.find(mix); plan != plans_.end()) {
      note_effects(plan->second, tuning);
      std::erase_if(tuning.loops,
                    [](const TunedLoop& it) { return it.effect->saved_share < kLeastSavedShare; });
    }
    return tuning;
  }

  static void note_effects(TrialPlan& plan, Tuning& tuning) {
    for (size_t loop = 0; loop < tuning.loops.size(); ++loop)
      tuning.loops[loop].effect = plan.effect_of(loop);
  }

  Confirmation confirm(Tuning& tuning) {
    TrialPlan plan(runs_.program(), tuning);
    std::array<std::vector<double>, 3> times;
    auto& [plain, plain_again, planned] = times;
    Confirmation result;
    for (double round_seconds = 0; result.rounds < kMostConfirmingRounds;) {
      if (result.rounds >= 2 && seconds_since(start_) + round_seconds > end_) break;
      const Clock::time_point began = Clock::now();
      for (const size_t series : order_of_round(result.rounds)) {
        const std::optional<double> seconds =
            &times[series] == &planned ? runs_.run(plan) : runs_.run_plain();
        if (!seconds) return {.flaw = plan.flaw};
        times[series].push_back(*seconds);
      }
      round_seconds = seconds_since(began);
      if (++result.rounds < 2) continue;
      result.speedup = ratio_against_both(plain, plain_again, planned);
      result.control = paired_ratio(plain, plain_again);
      if (result.rounds >= kRoundsToStopEarly && is_precise(result.speedup)) break;
    }
    result.memory_ratio = ratio(plan.peak_bytes, runs_.plain_peak_bytes());
    note_effects(plan, tuning);
    return result;
  }

  static bool is_precise(const SpeedRatio& it) {
    return std::log(it.high / it.estimate) < std::max(0.005, std::abs(std::log(it.estimate)) / 8);
  }

  void list_trials(std::vector<Mix> singles, const SearchResult& found, const Tuning& best,
                   Measurement& measured) const {
    singles.push_back(Candidates::site_pools());
    for (const Mix& single : singles) {
      const auto plan = plans_.find(single);
      if (plan == plans_.end()) continue;
      const auto part = part_of(single);
      Trial& trial = measured.trials.emplace_back(
          Trial{.name = candidates_.name_of(single),
                .part = part,
                .is_kept = found.best[part] == single[part] &&
                           (part == kLoopsPart ? !best.loops.empty() : !best.is_empty()),
                .flaw = plan->second.flaw,
                .memory_ratio = ratio(plan->second.peak_bytes, runs_.plain_peak_bytes())});
      const auto times = found.alone.find(single);
      if (times == found.alone.end()) continue;
      const auto& [plain, own] = times->second;
      trial.runs = static_cast<uint32_t>(own.size());
      trial.speedup = own.size() > 1 ? paired_ratio(plain, own) : SpeedRatio{plain[0] / own[0]};
    }
  }

  Candidates candidates_;
  TrialRuns& runs_;
  double plain_seconds_;
  Clock::time_point start_;
  double end_;
  double search_end_;
  std::map<Mix, TrialPlan> plans_;
};

}  // namespace

void measure(Tuning& tuning, const TimingOptions& options, const ReplayedInput& input,
             Progress& progress) {
  const auto give_up = [&](std::string cause) { tuning.why_unproven = std::move(cause); };
  if (!tuning.status || tuning.status->signal != 0)
    return give_up("the recorded run was cut short");
  const double budget =
      options.budget ? std::chrono::duration<double>(*options.budget).count() : HUGE_VAL;
  const double recorded = seconds_since(options.start);
  if (recorded >= budget) return give_up("recording took all of --budget");

  progress.begin("timing the program", "runs");
  TrialRuns runs(options.program, input, tuning.memory_percent, progress);
  const TimedRun first = runs.run_first(std::min(3 * recorded + 10, budget - recorded));
  const double needed = (kLeastSearchRuns + kLeastRounds * kRunsInRound) * first.seconds;
  const double end =
      options.budget ? budget : std::max(kDefaultSeconds, recorded + kDefaultRuns * first.seconds);
  if (options.budget && seconds_since(options.start) + needed > end) {
    return give_up(
        fmt::format("--budget is too small to time this run, which takes at least {:.0f} s",
                    std::ceil(seconds_since(options.start) + needed)));
  }
  if (first.was_ended) return give_up("a second run did not end as the recorded one did");
  if (first.status != *tuning.status) {
    return give_up(fmt::format("a second run ended with {}, and the recorded one with {}",
                               first.status.describe(), tuning.status->describe()));
  }
  if (first.seconds < kLeastRunSeconds) {
    return give_up(
        fmt::format("the run takes {:.0f} ms, which is too short to time", 1000 * first.seconds));
  }
  try {
    tuning = Measurer(tuning, runs, first, options.start, end).run(progress);
  } catch (const Unsteady& unsteady) {
    give_up(unsteady.cause);
  }
}

}  // namespace refprof

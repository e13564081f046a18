// Compares each run with the plain ones, in all that these agree on.
#include "features/tune/trial_runs.h"

#include <unistd.h>

#include "abi/loop_tally.h"
#include "abi/settings.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/numbers.h"
#include "features/tune/tuning_report.h"

namespace refprof {
namespace {

/// A run that takes this much longer than the first has probably hung.
constexpr double kMostTimes = 5;
constexpr double kMostExtraSeconds = 2;

std::string path_for_children(const File& file) {
  return fmt::format("/proc/{}/fd/{}", getpid(), file.descriptor());
}

}  // namespace

TrialPlan::TrialPlan(const std::vector<std::string>& program, const std::optional<Tuning>& tuning) {
  if (tuning) plan_.write(plan_as_text(plan_of(*tuning)));
  tallies_.write(std::string(kLoopSlots * sizeof(LoopTally), '\0'));
  const PooledLaunch launch =
      prepare_launch(program, tuning ? std::optional(path_for_children(plan_)) : std::nullopt);
  command_ = launch.command;
  command_.environment[pools::kTallyVariable] = path_for_children(tallies_);
  if (launch.obstacle) flaw = Flaw::not_applied;
}

LoopEffect TrialPlan::effect_of(size_t loop) {
  tallies_.rewind();
  const std::string all = tallies_.read_to_end();
  static_assert(sizeof(LoopTally) == 5 * sizeof(int64_t));
  const auto [trials, wins, checks, scores, ticks] =
      load<std::array<int64_t, 5>>(&all.at(loop * sizeof(LoopTally)));
  const double score = ratio(scores, checks * kWholeScore);
  const double speedup = score > 0 ? 1 / (1 - score) : 1 + score;
  return {static_cast<uint64_t>(trials), static_cast<uint64_t>(wins), speedup,
          (speedup - 1) * ratio(ticks, ticks_)};
}

TimedRun TrialRuns::time(const Command& command) {
  ++count_;
  ++progress_.done;
  return time_run(command, input_, most_seconds_);
}

TimedRun TrialRuns::run_first(double most_seconds) {
  most_seconds_ = most_seconds;
  const TimedRun& first = plain_runs_.emplace_back(time(plain_));
  most_seconds_ = first.seconds * kMostTimes + kMostExtraSeconds;
  return first;
}

double TrialRuns::run_plain() {
  const TimedRun& run = plain_runs_.emplace_back(time(plain_));
  if (run.was_ended) throw Unsteady{"one plain run took several times as long as the first"};
  if (run.status != plain_runs_.front().status) {
    throw Unsteady{fmt::format("one plain run ended with {}, and the first with {}",
                               run.status.describe(), plain_runs_.front().status.describe())};
  }
  return run.seconds;
}

std::optional<double> TrialRuns::run(TrialPlan& plan) {
  if (plan.flaw) return {};
  const uint64_t start = __builtin_ia32_rdtsc();
  const TimedRun run = time(plan.command());
  plan.add_run(__builtin_ia32_rdtsc() - start);
  plan.peak_bytes = std::max(plan.peak_bytes, run.peak_bytes);
  plan.flaw = flaw_of(run);
  return plan.flaw ? std::nullopt : std::optional(run.seconds);
}

template <typename Field>
bool TrialRuns::is_steady(Field field) const {
  return std::ranges::all_of(
      plain_runs_, [&](const TimedRun& it) { return it.*field == plain_runs_.front().*field; });
}

std::optional<Flaw> TrialRuns::flaw_of(const TimedRun& run) const {
  const auto differs = [&](auto field) {
    return is_steady(field) && run.*field != plain_runs_.front().*field;
  };
  if (run.was_ended) return Flaw::hangs;
  if (differs(&TimedRun::status) || differs(&TimedRun::out_hash) ||
      differs(&TimedRun::out_words_hash) || differs(&TimedRun::err_hash) ||
      differs(&TimedRun::err_words_hash)) {
    return Flaw::differs;
  }
  if (!run.warnings.empty()) return Flaw::not_applied;
  if (memory_growth(plain_peak_bytes(), run.peak_bytes, memory_percent_).is_over_budget)
    return Flaw::memory;
  return {};
}

uint64_t TrialRuns::plain_peak_bytes() const {
  return std::ranges::max(plain_runs_, {}, &TimedRun::peak_bytes).peak_bytes;
}

OutputCheck TrialRuns::output_check() const {
  if (is_steady(&TimedRun::out_hash) && is_steady(&TimedRun::err_hash)) return OutputCheck::exact;
  return is_steady(&TimedRun::out_words_hash) && is_steady(&TimedRun::err_words_hash)
             ? OutputCheck::without_numbers
             : OutputCheck::partly;
}

}  // namespace refprof

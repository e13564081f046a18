// Decides, for one loop in one thread, whether prefetching pays. It times a window of visits with
// it and the next one without, and runs the faster version for a while before it tries again.
// All times are in ticks of the time-stamp counter, and all zeros is the state at the start.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "abi/loop_tally.h"

namespace refprof::prefetch {

/// The copies of a loop. The last has only the program's instructions.
enum class Version : uint8_t { counted, hooked, plain };

struct Order {
  Version version;
  /// Ask again after so many visits or, for the plain version, entries into the loop.
  int32_t length;
};

/// How the latest order ended.
struct Reading {
  uint64_t now;
  /// How often the loop was entered, if the order was for the hooked version.
  int32_t entries;
  /// The loop's streams have not yet had the lap that they need.
  bool is_learning;
};

class Governor {
 public:
  static constexpr int32_t kWindowVisits = 4096;

  /// `rank` is the loop's place in the plan.
  Order next(const Reading& reading, uint32_t rank, LoopTally& tally) {
    const uint64_t elapsed = std::max<uint64_t>(reading.now - since_, 1);
    since_ = reading.now;
    switch (phase_) {
      case Phase::resting:
        if (since_ < wake_at_ && rest_entries_ > 0)
          return rest_for(std::min(2 * rest_entries_, kMostEntries));
        return warm_up();
      case Phase::hooked_trial:
        hooked_ticks_ = elapsed;
        trial_entries_ = std::max(reading.entries, 0);
        return try_without();
      case Phase::counted_trial:
        return judge(elapsed - std::min(elapsed / 2, kCountingTicks), reading, rank, tally);
      case Phase::plain_trial:
        return judge(elapsed, reading, rank, tally);
      case Phase::learning:
        lose(elapsed * std::max(-score_, kLeastLoss) / kWholeScore, rank);
        break;
      case Phase::prefetching:
        tally.prefetching_ticks += elapsed;
        break;
      case Phase::warming:
        break;
    }
    return enter(Phase::hooked_trial, Version::hooked, kWindowVisits);
  }

  bool is_resting() const { return phase_ == Phase::resting; }

  /// It keeps losing, and is entered so often that even the jumps to its plain version cost too
  /// much.
  bool is_hopeless() const {
    return is_resting() && !needs_more_time_ && idle_entries_ > kMostIdleEntries;
  }

 private:
  enum class Phase : uint8_t {
    resting,
    warming,
    hooked_trial,
    counted_trial,
    plain_trial,
    learning,
    prefetching
  };

  static constexpr int64_t kMargin = kWholeScore * 4 / 100;
  static constexpr int64_t kLeastLoss = kWholeScore / 100;
  static constexpr int64_t kTrialsInScore = 8;
  /// A loop that has won takes longer to give up, as its history would be lost.
  static constexpr uint32_t kTrialsToGiveUp = 4;
  static constexpr uint32_t kMostDoublings = 5;
  static constexpr uint64_t kLearningWindows = 32;
  static constexpr int32_t kWarmingVisits = 256;
  /// Counting slows a quicker window by about the second, and by more if it waits for stores.
  static constexpr uint64_t kSlowWindowTicks = 48 * kWindowVisits;
  static constexpr uint64_t kCountingTicks = kWindowVisits;
  /// A quicker window waits for no memory, so its streams have nothing to learn.
  static constexpr uint64_t kWaitingWindowTicks = 12 * kWindowVisits;
  static constexpr uint64_t kMostLostInWindow = 64 * kWindowVisits;
  /// A few milliseconds may be lost at once, and in the long run this share of the time.
  static constexpr uint64_t kMostDebtTicks = 12 << 20;
  static constexpr uint64_t kLossOneIn = 48;
  /// An entry costs about a fiftieth of the first.
  static constexpr uint64_t kRareEntryTicks = 400;
  static constexpr uint64_t kMostIdleEntries = 1 << 20;
  /// So many entries are a fair measure of a window's work.
  static constexpr int32_t kLeastTrialEntries = 24;
  /// A loop that never ends is never entered again, so the first rests, which are short, count.
  static constexpr uint32_t kCountedRests = 2;
  static constexpr int32_t kMostEntries = 1 << 24;

  Order enter(Phase phase, Version version, int32_t length) {
    phase_ = phase;
    return {version, length};
  }
  Order warm_up() { return enter(Phase::warming, Version::hooked, kWarmingVisits); }
  Order run_for(Phase phase, Version version, uint64_t windows) {
    // An irregular length keeps the trials from falling into step with the laps.
    const uint64_t visits = windows * kWindowVisits + (since_ >> 4) % (4 * kWindowVisits);
    return enter(phase, version, static_cast<int32_t>(std::min<uint64_t>(visits, INT32_MAX)));
  }
  Order rest_for(int32_t entries) {
    rest_entries_ = entries;
    return enter(Phase::resting, Version::plain, entries);
  }
  Order try_without() {
    if (hooked_ticks_ >= kSlowWindowTicks || trial_entries_ < kLeastTrialEntries) {
      return enter(Phase::counted_trial, Version::counted, kWindowVisits);
    }
    // The pass through the loop that is under way counts as one.
    return enter(Phase::plain_trial, Version::plain, trial_entries_ - 1);
  }

  Order judge(uint64_t ticks_without, const Reading& reading, uint32_t rank, LoopTally& tally) {
    const auto saved = static_cast<int64_t>(ticks_without - hooked_ticks_);
    const auto slower = static_cast<int64_t>(std::max(ticks_without, hooked_ticks_));
    trials_ = std::min(trials_ + 1, kTrialsInScore);
    const int64_t latest = saved * kWholeScore / slower;
    score_ += (latest - score_) / trials_;
    if (wins_ > 0 && lost_trials_ == 0) {
      ++tally.checks;
      tally.check_scores += latest;
    }
    ++tally.trials;
    if (score_ > kMargin && trials_ > 1) {
      ++tally.wins;
      lost_trials_ = rests_ = 0;
      lost_ticks_ = idle_entries_ = 0;
      wins_ = std::min(wins_ + 1, kMostDoublings);
      // The more it gains, the dearer is a window without it.
      return run_for(Phase::prefetching, Version::hooked,
                     (kWholeScore * 4 << wins_) / std::max(kWholeScore - score_, kWholeScore / 16));
    }
    lose(slower * std::max(-score_, 2 * kMargin) / kWholeScore, rank);
    if (++lost_trials_ < kTrialsToGiveUp + 2 * wins_) return warm_up();
    wins_ = 0;
    // A long lap may need more than the first attempts may lose, so each failure doubles that.
    const bool is_in_debt = repaid_at_ > since_ + (kMostDebtTicks * kLossOneIn << debts_);
    const bool could_learn = reading.is_learning && ticks_without >= kWaitingWindowTicks;
    if (could_learn && !is_in_debt)
      return run_for(Phase::learning, Version::hooked, kLearningWindows);
    needs_more_time_ = could_learn && score_ > -2 * kMargin;
    return give_up(std::max<uint64_t>(std::min(ticks_without, hooked_ticks_), 1), is_in_debt);
  }

  /// The loops that come later in the plan may lose less.
  void lose(uint64_t ticks, uint32_t rank) {
    // A window that spans other work of the program says little about what the loop has lost.
    ticks = std::min(ticks, (phase_ == Phase::learning ? kLearningWindows : 1) * kMostLostInWindow);
    lost_ticks_ += ticks;
    repaid_at_ = std::max(repaid_at_, since_) + ticks * kLossOneIn * (rank + 1);
  }

  /// The rest is a growing multiple of what the attempt has cost.
  Order give_up(uint64_t window_ticks, bool is_in_debt) {
    rests_ = std::min(rests_ + 1, kMostDoublings + 1);
    debts_ = std::min(debts_ + (is_in_debt ? 1 : 0), kMostDoublings);
    wake_at_ = std::max(since_ + (std::exchange(lost_ticks_, 0) * 2 << rests_),
                        is_in_debt ? repaid_at_ : 0);
    score_ = trials_ = 0;
    lost_trials_ = 0;
    const uint64_t windows = (wake_at_ - since_) / window_ticks;
    if (trial_entries_ * kRareEntryTicks > window_ticks) idle_entries_ += windows * trial_entries_;
    if (window_ticks < kSlowWindowTicks && rests_ > kCountedRests)
      return rest_for(rest_entries_ / 4 + 1);
    rest_entries_ = 0;
    return run_for(Phase::resting, Version::counted, windows);
  }

  Phase phase_;
  uint64_t since_;
  uint64_t hooked_ticks_;
  /// The running mean of the latest trials' scores.
  int64_t score_;
  int64_t trials_;
  /// These count in a row.
  uint32_t wins_;
  uint32_t lost_trials_;
  uint32_t rests_;
  uint64_t lost_ticks_;
  /// When the time that has passed will have made up for all losses.
  uint64_t repaid_at_;
  uint32_t debts_;
  bool needs_more_time_;
  int32_t trial_entries_;
  /// An estimate of those in all rests since the latest win, where they come close together.
  uint64_t idle_entries_;
  uint64_t wake_at_;
  /// Of the latest rest; 0 if its visits were counted.
  int32_t rest_entries_;
};

}  // namespace refprof::prefetch

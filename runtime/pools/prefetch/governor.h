// Decides, for one loop in one thread, whether prefetching pays. It times a window of visits with
// it and the next one without, and runs the faster version for a while before it tries again.
#pragma once

#include <algorithm>
#include <cstdint>

#include "abi/loop_tally.h"

namespace refprof::prefetch {

/// The copies of a loop. The last has only the program's instructions.
enum class Version : uint8_t { counted, hooked, plain };

struct Order {
  Version version;
  /// Ask again after so many visits or, for the plain version, entries into the loop.
  int32_t length;
};

/// All zeros is its state at the start. Times are in ticks of the time-stamp counter.
class Governor {
 public:
  static constexpr int32_t kWindowVisits = 4096;

  /// `is_learning`: the loop's streams have not yet had the lap that they need.
  Order next(uint64_t now, bool is_learning, LoopTally& tally) {
    const uint64_t elapsed = std::max<uint64_t>(now - since_, 1);
    since_ = now;
    switch (phase_) {
      case Phase::resting:
        if (now < wake_at_ && rest_entries_ > 0)
          return rest_for(std::min(2 * rest_entries_, kMostEntries));
        break;
      case Phase::warming:
        return enter(Phase::hooked_trial, Version::hooked, kWindowVisits);
      case Phase::hooked_trial:
        hooked_ticks_ = elapsed;
        return enter(Phase::counted_trial, Version::counted, kWindowVisits);
      case Phase::counted_trial:
        return judge(now, elapsed, is_learning, tally);
      case Phase::prefetching:
        if (score_ > kMargin) add_stretch(elapsed, tally);
        return enter(Phase::hooked_trial, Version::hooked, kWindowVisits);
    }
    return warm_up();
  }

  bool is_resting() const { return phase_ == Phase::resting; }

 private:
  enum class Phase : uint8_t { resting, warming, hooked_trial, counted_trial, prefetching };

  /// A score is the share of the slower version's time that the faster one saves.
  static constexpr int64_t kWhole = 1024;
  static constexpr int64_t kMargin = kWhole * 4 / 100;
  static constexpr int64_t kMostLearningLoss = kWhole / 6;
  static constexpr int64_t kTrialsInScore = 8;
  static constexpr uint32_t kTrialsToGiveUp = 4;
  static constexpr uint64_t kLearningWindows = 32;
  static constexpr uint32_t kMostDoublings = 5;
  static constexpr uint64_t kMostWindows = 1 << 12;
  static constexpr int32_t kWarmingVisits = 256;
  /// Counting is lost in a visit that takes this long.
  static constexpr uint64_t kSlowVisitTicks = 48;
  /// A loop that never ends is never entered again, so the first rests, which are short, count.
  static constexpr uint32_t kCountedRests = 2;
  static constexpr int32_t kMostEntries = 1 << 24;

  Order enter(Phase phase, Version version, int32_t length) {
    phase_ = phase;
    return {version, length};
  }
  Order warm_up() { return enter(Phase::warming, Version::hooked, kWarmingVisits); }
  Order run_for(Phase phase, Version version, uint64_t windows) {
    return enter(phase, version,
                 static_cast<int32_t>(std::min(windows, kMostWindows)) * kWindowVisits);
  }
  Order rest_for(int32_t entries) {
    rest_entries_ = entries;
    return enter(Phase::resting, Version::plain, entries);
  }

  Order judge(uint64_t now, uint64_t counted_ticks, bool is_learning, LoopTally& tally) {
    const auto saved = static_cast<int64_t>(counted_ticks - hooked_ticks_);
    const auto slower = static_cast<int64_t>(std::max(counted_ticks, hooked_ticks_));
    trials_ = std::min(trials_ + 1, kTrialsInScore);
    score_ += (saved * kWhole / slower - score_) / trials_;
    ++tally.trials;
    // An odd number of windows keeps the trials from falling into step with the laps.
    const uint64_t jitter = now >> 4 & 7;
    if (score_ > kMargin && trials_ > 1) {
      ++tally.wins;
      lost_trials_ = 0;
      lost_windows_ = 0;
      rests_ = 0;
      wins_ = std::min(wins_ + 1, kMostDoublings);
      // The more it gains, the dearer is a window without it.
      const uint64_t windows = (kWhole * 4 << wins_) / std::max(kWhole - score_, kWhole / 16);
      return run_for(Phase::prefetching, Version::hooked, windows + jitter);
    }
    wins_ = 0;
    lost_windows_ += 2;
    if (++lost_trials_ < kTrialsToGiveUp) return warm_up();
    if (is_learning && score_ > -kMostLearningLoss) {
      lost_windows_ += kLearningWindows;
      return run_for(Phase::prefetching, Version::hooked, kLearningWindows + jitter);
    }
    return give_up(now, std::min(counted_ticks, hooked_ticks_));
  }

  /// The rest is a growing multiple of what the attempt has cost.
  Order give_up(uint64_t now, uint64_t window_ticks) {
    rests_ = std::min(rests_ + 1, kMostDoublings);
    const uint64_t windows = lost_windows_ * 4 << rests_;
    score_ = trials_ = 0;
    lost_trials_ = 0;
    lost_windows_ = 0;
    wake_at_ = now + windows * window_ticks;
    if (window_ticks < kSlowVisitTicks * kWindowVisits && rests_ > kCountedRests) {
      return rest_for(rest_entries_ / 4 + 1);
    }
    rest_entries_ = 0;
    return enter(Phase::resting, Version::counted,
                 static_cast<int32_t>(std::min<uint64_t>(windows * kWindowVisits, INT32_MAX)));
  }

  void add_stretch(uint64_t ticks, LoopTally& tally) const {
    tally.prefetching_ticks += ticks;
    tally.saved_ticks += ticks * score_ / std::max<int64_t>(kWhole - score_, 1);
  }

  Phase phase_;
  uint64_t since_;
  uint64_t hooked_ticks_;
  /// The running mean of the latest trials; negative if prefetching is slower.
  int64_t score_;
  int64_t trials_;
  /// These count in a row.
  uint32_t wins_;
  uint32_t lost_trials_;
  uint32_t rests_;
  uint64_t lost_windows_;
  uint64_t wake_at_;
  /// Of the latest rest; 0 if its visits were counted.
  int32_t rest_entries_;
};

}  // namespace refprof::prefetch

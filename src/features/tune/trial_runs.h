// Runs the program under candidate plans, and rules out one that changes its results or its memory.
#pragma once

#include <chrono>

#include "features/run/timed_run.h"
#include "features/run/verification.h"
#include "features/tune/tuning.h"

namespace refprof {

/// A plan in a file without a name, with the command that applies it.
class TrialPlan {
 public:
  /// Without a tuning, every call site gets a pool.
  TrialPlan(const std::vector<std::string>& program, const std::optional<Tuning>& tuning);

  const Command& command() const { return command_; }
  /// Counts a run that took so many ticks of the time-stamp counter.
  void add_run(uint64_t ticks) { ticks_ += ticks; }
  /// What the loop of that number has measured in all runs so far.
  LoopEffect effect_of(size_t loop);

  std::optional<Flaw> flaw;
  uint64_t peak_bytes = 0;

 private:
  File plan_ = File::scratch();
  File tallies_ = File::scratch();
  Command command_;
  uint64_t ticks_ = 0;
};

class TrialRuns {
 public:
  TrialRuns(std::vector<std::string> program, const ReplayedInput& input, double memory_percent,
            Progress& progress)
      : plain_{.arguments = std::move(program)},
        input_(input),
        memory_percent_(memory_percent),
        progress_(progress) {}

  /// The first must be one of these. It is ended after `most_seconds`, and later runs of any kind
  /// after several times what it took.
  const TimedRun& run_plain(std::optional<double> most_seconds = {});
  /// Nothing if the plan has a flaw, which it is then given.
  std::optional<double> run(TrialPlan& plan);

  const std::vector<std::string>& program() const { return plain_.arguments; }
  uint64_t plain_peak_bytes() const;
  OutputCheck output_check() const;
  uint32_t count() const { return count_; }

 private:
  TimedRun time(const Command& command, std::optional<double> most_seconds);
  std::optional<Flaw> flaw_of(const TimedRun& run) const;
  /// Whether the plain runs agree in the field.
  template <typename Field>
  bool is_steady(Field field) const;

  Command plain_;
  const ReplayedInput& input_;
  double memory_percent_;
  Progress& progress_;
  std::vector<TimedRun> plain_runs_;
  uint32_t count_ = 0;
};

}  // namespace refprof

// Runs the program under candidate plans, and rules out one that changes its results or its memory.
#pragma once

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

/// The program does not repeat itself, so nothing can be compared with it.
struct Unsteady {
  std::string cause;
};

class TrialRuns {
 public:
  TrialRuns(std::vector<std::string> program, const ReplayedInput& input, double memory_percent,
            Progress& progress)
      : plain_{.arguments = std::move(program)},
        input_(input),
        memory_percent_(memory_percent),
        progress_(progress) {}

  /// It is ended after `most_seconds`, and later runs after several times what it took.
  TimedRun run_first(double most_seconds);
  /// Throws Unsteady if it ends otherwise than the first.
  double run_plain();
  /// Nothing if the plan has a flaw, which it is then given.
  std::optional<double> run(TrialPlan& plan);

  const std::vector<std::string>& program() const { return plain_.arguments; }
  uint64_t plain_peak_bytes() const;
  OutputCheck output_check() const;
  uint32_t count() const { return count_; }

 private:
  TimedRun time(const Command& command);
  std::optional<Flaw> flaw_of(const TimedRun& run) const;
  /// Whether the plain runs agree in the field.
  template <typename Field>
  bool is_steady(Field field) const;

  Command plain_;
  const ReplayedInput& input_;
  double memory_percent_;
  Progress& progress_;
  std::vector<TimedRun> plain_runs_;
  double most_seconds_ = 0;
  uint32_t count_ = 0;
};

}  // namespace refprof

// Notes that tell a reader when a run failed, or was recorded only in part.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/profile/arena_use.h"
#include "analysis/profile/profile.h"

namespace refprof {

/// Says if the run failed, or its trace is truncated, sampled or shed, and adds its warnings.
std::vector<std::string> run_notes(const Run& run);

/// Appends the notes of each run, except those that `notes` already has.
void add_run_notes(std::vector<std::string>& notes, const std::vector<Run>& runs);

/// Appends, unless `notes` has it, a note that many references are to objects that were not seen.
void add_arena_note(std::vector<std::string>& notes, const Run& run, const ArenaUse& use);

/// One of the runs that `advise` or `tune` learns from.
struct InputRun {
  std::string name;
  Run run;
  ArenaUse arena;

  bool crashed() const { return run.crashed(); }
  bool is_flawless() const { return run.is_flawless(); }
};

/// A sentence for each run that failed or is truncated, crashes first.
std::vector<std::string> ending_sentences(std::span<const InputRun> inputs);

/// The ending sentences, and then the notes on runs and arenas.
std::vector<std::string> replay_notes(std::span<const InputRun> inputs);

}  // namespace refprof

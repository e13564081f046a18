#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/profile/arena_use.h"
#include "analysis/profile/profile.h"

namespace refprof {

/// How a run ended and what its trace lacks, where a reader needs to know.
std::vector<std::string> run_notes(const Run& run);

/// Appends those of each run that are not there yet.
void add_run_notes(std::vector<std::string>& notes, const std::vector<Run>& runs);

/// The same for the note about a run's arena.
void add_arena_note(std::vector<std::string>& notes, const Run& run, const ArenaUse& use);

/// The same for a command that replays runs, with those about how they ended first.
std::vector<std::string> replay_notes(std::span<const std::string> inputs,
                                      const std::vector<Run>& runs,
                                      std::span<const ArenaUse> arenas);

/// One for each run that failed or is not whole, crashes first. `inputs` names the runs.
std::vector<std::string> ending_sentences(std::span<const std::string> inputs,
                                          std::span<const Run> runs);

/// Those of every run, and why the coverage falls short if it does.
std::vector<std::string> profile_notes(const Profile& profile);

}  // namespace refprof

// Words the endings of runs, the gaps in their traces and their use of arenas.
#include "features/show/run_notes.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "features/show/places.h"

namespace refprof {

namespace {

std::optional<std::string> arena_note(const ArenaUse& use) {
  constexpr const char* kAnnotate =
      "mark its objects with REFPROF_POOL_ALLOC from refprof/annotations.h";
  if (use.share == 0) return std::nullopt;
  if (use.busiest.kind == RegionKind::none) {
    return fmt::format(
        "{:.0f}% of the references are to memory that no allocator was seen to hand out, "
        "and are named by address. If that is an arena, {}.",
        100 * use.share, kAnnotate);
  }
  return fmt::format(
      "{:.0f}% of the references are to huge blocks, chiefly to one place ({}), and any objects "
      "within them are not seen. For an arena, {}; for the streams of an array, record with "
      "--granularity line.",
      100 * use.share, describe(use.catalog, use.busiest), kAnnotate);
}

/// How the run ended, as in "crashed with signal 11". Nothing for a success with a whole trace.
std::optional<std::string> ending_of(const Run& run) {
  const std::string status = run.status.describe();
  if (run.status.crashed()) return "crashed with " + status;
  if (run.child_signal != 0) {
    return fmt::format("ended with {}, which says that a program that it started {} {}", status,
                       run.crashed() ? "crashed with" : "was interrupted by",
                       ExitStatus{.signal = run.child_signal}.describe());
  }
  if (run.status.signal != 0) return "was interrupted by " + status;
  if (run.status.code != 0) return "ended with " + status;
  if (run.truncated) return "is truncated: references at the end of the run were lost";
  return std::nullopt;
}

}  // namespace

std::vector<std::string> ending_sentences(std::span<const InputRun> inputs) {
  std::vector<std::string> sentences;
  for (const bool crashes : {true, false}) {
    for (const auto& [name, run, arena] : inputs) {
      const std::optional<std::string> ending = ending_of(run);
      if (!ending || run.crashed() != crashes) continue;
      sentences.push_back(fmt::format("The run of {} {}.", name, *ending));
    }
  }
  return sentences;
}

void add_arena_note(std::vector<std::string>& notes, const Run& run, const ArenaUse& use) {
  // A sanitizer's own memory looks like an arena.
  const std::optional<std::string> note = run.has_sanitizer ? std::nullopt : arena_note(use);
  if (note && std::ranges::count(notes, *note) == 0) notes.push_back(*note);
}

std::vector<std::string> run_notes(const Run& run) {
  std::vector<std::string> notes;
  if (run.truncated) notes.emplace_back("truncated: references at the end of the run were lost");
  if (!run.status.succeeded()) notes.push_back("the program ended with " + run.status.describe());
  const uint64_t references = std::reduce(run.references.begin(), run.references.end());
  if (run.unsampled_accesses > 0) {
    notes.push_back(fmt::format(
        "sampled: {} accesses between the bursts were left out, and all counts are of the sample",
        grouped(run.unsampled_accesses)));
  }
  if (const Shedding& shed = run.shedding; shed.times > 0) {
    notes.push_back(fmt::format(
        "the memory limit of {} MiB was reached {}, and the coldest sequences were shed: at most "
        "{} of heat is lost, {:.1f}% of the references; --memory-limit raises it",
        shed.limit_bytes >> 20, counted(shed.times, "time"), grouped(shed.lost_heat_bound),
        percent(shed.lost_heat_bound, references)));
  }
  notes.insert(notes.end(), run.warnings.begin(), run.warnings.end());
  return notes;
}

void add_run_notes(std::vector<std::string>& notes, const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    for (const std::string& note : run_notes(run)) {
      if (std::ranges::count(notes, note) == 0) notes.push_back(note);
    }
  }
}

std::vector<std::string> replay_notes(std::span<const InputRun> inputs) {
  std::vector<std::string> notes = ending_sentences(inputs);
  for (Run& run : mapped(inputs, &InputRun::run)) {
    // The ending sentences have already said how the run ended.
    run.truncated &= !run.status.succeeded();
    run.status = {};
    add_run_notes(notes, {run});
  }
  for (const InputRun& input : inputs) add_arena_note(notes, input.run, input.arena);
  return notes;
}

}  // namespace refprof

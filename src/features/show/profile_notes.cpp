#include "features/show/profile_notes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "features/show/words.h"

namespace refprof {

namespace {

/// The references of each instruction that no hot stream covers.
std::vector<double> cold_by_pc(const Profile& profile) {
  std::vector<double> cold = profile.references_by_pc;
  for (const Signature& signature : profile.signatures) {
    for (const PcId pc : signature.pcs) {
      cold[pc] -= signature.heat / static_cast<double>(signature.pcs.size());
    }
  }
  return cold;
}

std::string where_it_is_cold(const Profile& profile) {
  const std::vector<double> cold = cold_by_pc(profile);
  const double all_cold = static_cast<double>(profile.references()) - profile.hot_heat();
  double loader_references = 0;
  double loader_cold = 0;
  std::map<std::string, double> cold_by_function;
  for (const PcId pc : ids_below<PcId>(cold.size())) {
    const Instruction& instruction = profile.catalog.instructions[pc];
    const Module& module = profile.catalog.modules[instruction.pc.module];
    if (module.is_dynamic_loader()) {
      loader_references += profile.references_by_pc[pc];
      loader_cold += cold[pc];
    }
    const bool named = !instruction.frames.empty() && !instruction.frames.back().function.empty();
    cold_by_function[named ? instruction.frames.back().function : module.file_name()] += cold[pc];
  }
  if (loader_cold > all_cold / 3) {
    return fmt::format(
        "The dynamic loader makes {:.0f}% of them: record a longer run, or leave it out with "
        "--skip {:.0f}.",
        percent(loader_cold, all_cold), loader_references);
  }
  const auto most = std::ranges::max_element(cold_by_function, {},
                                             [](const auto& entry) { return entry.second; });
  std::string text;
  if (most != cold_by_function.end() && !most->first.empty()) {
    text = fmt::format("The largest share of them, {:.0f}%, is in {}. ",
                       percent(most->second, all_cold), most->first);
  }
  text += "Data that is visited once, or in a new order each time, forms no stream";
  return text + (profile.options.references.granularity == Granularity::object
                     ? "; where short-lived objects reuse addresses, --granularity line finds more."
                     : ".");
}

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

/// Nothing if the program succeeded and its trace is whole.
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

std::vector<std::string> ending_sentences(std::span<const std::string> inputs,
                                          std::span<const Run> runs) {
  std::vector<std::string> sentences;
  for (const bool crashes : {true, false}) {
    for (size_t index = 0; index < runs.size(); ++index) {
      const std::optional<std::string> ending = ending_of(runs[index]);
      if (!ending || runs[index].crashed() != crashes) continue;
      sentences.push_back(fmt::format("The run of {} {}.", inputs[index], *ending));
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
        percent(static_cast<double>(shed.lost_heat_bound), static_cast<double>(references))));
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

std::vector<std::string> replay_notes(std::span<const std::string> inputs,
                                      const std::vector<Run>& runs,
                                      std::span<const ArenaUse> arenas) {
  std::vector<std::string> notes = ending_sentences(inputs, runs);
  for (Run run : runs) {
    // These are told above.
    run.truncated &= !run.status.succeeded();
    run.status = {};
    add_run_notes(notes, {run});
  }
  for (size_t index = 0; index < arenas.size(); ++index) {
    add_arena_note(notes, runs[index], arenas[index]);
  }
  return notes;
}

std::vector<std::string> profile_notes(const Profile& profile) {
  std::vector<std::string> notes;
  add_run_notes(notes, profile.runs);
  if (profile.catalog.has_plain_events()) return notes;
  const StreamOptions& options = profile.options.streams;
  if (profile.references() == 0) {
    notes.emplace_back(profile.options.references.skip > 0
                           ? "there are no references: the run ended before --skip did"
                           : "there are no references");
  } else if (std::ranges::all_of(profile.references_by_pc, [](double it) { return it == 0; })) {
    notes.emplace_back(
        "the trace names no instructions, so it has no signatures; it can be simulated");
  } else if (options.threshold == 0 && profile.coverage() < options.coverage - 1e-9) {
    notes.push_back(fmt::format(
        "coverage stops at {:g}%, short of {:g}%, even at the lowest threshold: the other "
        "references are in no sequence that {}. {}",
        std::floor(profile.coverage() * 100) / 100, options.coverage,
        profile.sampled() || profile.lost_heat_bound() > 0 ? "was seen to repeat" : "repeats",
        where_it_is_cold(profile)));
  }
  if (!profile.runs.empty()) add_arena_note(notes, profile.runs.front(), arena_use_of(profile));
  return notes;
}

}  // namespace refprof

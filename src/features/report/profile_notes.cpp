// Collects the notes on a profile, and explains a coverage that falls short of its goal.
#include <cmath>
#include <map>

#include "features/report/profile_report.h"
#include "features/show/places.h"
#include "features/show/run_notes.h"

namespace refprof {

namespace {

/// The references of each instruction that no hot stream covers.
std::vector<double> cold_by_pc(const Profile& profile) {
  std::vector<double> cold = profile.heat_by_pc();
  std::ranges::transform(profile.references_by_pc, cold, cold.begin(), std::minus());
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

}  // namespace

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

// Checks what the two profiles have in common, and notes each way in which their runs differ.
#include "features/diff/diffing.h"

#include "analysis/machine/standard_core.h"
#include "analysis/profile/profile_file.h"
#include "base/error.h"
#include "features/show/run_notes.h"
#include "features/show/text.h"

namespace refprof {

namespace {

std::optional<std::string> why_no_costs(const Diff& diff) {
  if (diff.difference.has_costs) return std::nullopt;
  const auto& [old_input, new_input] = diff.profiles;
  const NamedProfile& input = old_input.profile.machine != kStandardMachine ? old_input : new_input;
  return fmt::format("{} has no costs for this release's standard machine; {}", input.name,
                     kUpgradeStep);
}

/// What each run was given, without the program's own path.
std::vector<std::vector<std::string>> arguments_of(const Profile& profile) {
  return mapped(profile.runs, [](const Run& run) {
    return std::vector(run.command.begin() + (run.command.empty() ? 0 : 1), run.command.end());
  });
}

auto window_of(const Profile& profile) {
  const ReferenceOptions& it = profile.options.references;
  return std::tuple(it.skip, it.limit, it.thread);
}

std::vector<std::string> diff_notes(const Diff& diff) {
  const Profile& before = diff.profiles[kOld].profile;
  const Profile& after = diff.profiles[kNew].profile;
  std::vector<std::string> notes;
  const auto note_if = [&](bool holds, const char* text) {
    if (holds) notes.emplace_back(text);
  };
  if (const auto why = why_no_costs(diff)) notes.push_back("only references are compared: " + *why);
  note_if(arguments_of(before) != arguments_of(after), "the runs had different arguments");
  note_if(window_of(before) != window_of(after),
          "the profiles differ in --skip, --limit or --thread");
  note_if(before.recorder() != after.recorder() && !before.recorder().empty() &&
              !after.recorder().empty(),
          "the runs had different recorders, under which the C library runs other code");
  note_if(before.options.streams != after.options.streams ||
              before.cuts.version != after.cuts.version ||
              before.options.references.granularity != after.options.references.granularity,
          "the streams were found in different ways, so their repeats are not quite comparable");
  note_if(before.sampled() || after.sampled(),
          "the figures of a sampled run are estimates for all of it, and vary from run to run");
  for (const auto& [name, profile] : diff.profiles) {
    std::vector<std::string> own;
    add_run_notes(own, profile.runs);
    for (const std::string& note : own) notes.push_back(fmt::format("{}: {}", name, note));
  }
  return notes;
}

}  // namespace

std::optional<double> Diff::stall_change_percent() const {
  const double before = difference.totals[kOld].stall_ns;
  if (before == 0) return std::nullopt;
  return percent(difference.totals[kNew].stall_ns - before, before);
}

Diff diff_files(const std::string& old_path, const std::string& new_path) {
  Diff diff{{NamedProfile{old_path, read_profile(old_path)}, {new_path, read_profile(new_path)}}};
  for (const auto& [name, profile] : diff.profiles) {
    if (profile.catalog.has_plain_events())
      fail("{}: plain counts have no costs; use `refprof compare`", name);
    if (std::ranges::all_of(profile.references_by_pc, [](double it) { return it == 0; }))
      fail("{}: it has no references by known instructions, so there is nothing to compare", name);
  }
  const Profile& before = diff.profiles[kOld].profile;
  const Profile& after = diff.profiles[kNew].profile;
  if (before.options.references.keep_stack != after.options.references.keep_stack) {
    fail("{} and {} are not comparable: only one has --keep-stack; record both alike", old_path,
         new_path);
  }
  diff.difference = difference_of(before, after);
  diff.notes = diff_notes(diff);
  return diff;
}

void require_fit_for_gate(const Diff& diff) {
  if (const auto why = why_no_costs(diff)) fail("--fail-over cannot be checked: {}", *why);
  const auto failures = [](const NamedProfile& it) {
    return std::ranges::count_if(it.profile.runs, &Run::failed);
  };
  for (const auto& [name, profile] : diff.profiles) {
    for (const Run& run : profile.runs) {
      // A program may always exit with another status than 0.
      if (run.truncated || run.crashed() ||
          (run.failed() && failures(diff.profiles[kOld]) != failures(diff.profiles[kNew]))) {
        fail("--fail-over cannot be checked: the run of {} {}, and so may have done less work",
             name, run.truncated ? "is truncated" : "ended with " + run.status.describe());
      }
    }
  }
}

}  // namespace refprof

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

/// A module whose code could not be read, if it made many of the references.
std::optional<Module> unread_module(const Profile& profile) {
  constexpr double kLeastShare = 0.01;
  const Catalog& catalog = profile.catalog;
  std::vector<double> references(catalog.modules.size());
  for (size_t pc = 0; pc < catalog.instructions.size(); ++pc)
    references[catalog.instructions[pc].pc.module] += profile.references_by_pc[pc];
  for (size_t at = 0; at < references.size(); ++at) {
    if (std::ranges::count(profile.cuts.unread_modules, catalog.modules[at].identity) > 0 &&
        ratio(references[at], profile.references()) >= kLeastShare)
      return catalog.modules[at];
  }
  return std::nullopt;
}

/// Each reason why a change of stall may not be the program's doing.
std::vector<std::string> doubts_of(const Diff& diff) {
  const Profile& before = diff.profiles[kOld].profile;
  const Profile& after = diff.profiles[kNew].profile;
  std::vector<std::string> doubts;
  const auto doubt_if = [&](bool holds, const char* text) {
    if (holds) doubts.emplace_back(text);
  };
  const auto endings = [](const Profile& profile) {
    return mapped(profile.runs, [](const Run& run) { return run.status.code; });
  };
  if (const auto why = why_no_costs(diff))
    doubts.push_back("only references are compared: " + *why);
  for (const auto& [name, profile] : diff.profiles) {
    if (profile.truncated() || std::ranges::any_of(profile.runs, &Run::crashed))
      doubts.push_back(
          fmt::format("the run of {} was cut short, and so may have done less work", name));
  }
  doubt_if(before.runs.size() != after.runs.size(), "the profiles sum different numbers of runs");
  doubt_if(before.runs.size() == after.runs.size() && endings(before) != endings(after),
           "the runs ended with different statuses, so one may have done less work");
  doubt_if(window_of(before) != window_of(after),
           "the profiles differ in --skip, --limit or --thread");
  doubt_if(
      before.sampled() || after.sampled(),
      "the figures of a sampled run are rough estimates for all of it; record without --sample");
  doubt_if(before.recorder() != after.recorder(),
           "the runs had different recorders, under which the C library runs other code, and of "
           "which only the native one sees prefetches");
  const std::array unread{unread_module(before), unread_module(after)};
  for (const Version version : {kOld, kNew}) {
    if (const std::optional<Module>& module = unread[version]; module && !unread[1 - version])
      doubts.push_back(fmt::format(
          "{} was made without the code of {}, which its stall depends on; record it again",
          diff.profiles[version].name, module->path));
  }
  return doubts;
}

bool moves_without_misses(const Difference& difference) {
  const auto change = [&](double Cost::*part) {
    return std::abs(percent(difference.totals[kNew].*part - difference.totals[kOld].*part,
                            difference.totals[kOld].*part));
  };
  return change(&Cost::stall_ns) > 10 && change(&Cost::l1_misses) < 1 &&
         change(&Cost::l3_misses) < 1;
}

std::vector<std::string> diff_notes(const Diff& diff) {
  const Profile& before = diff.profiles[kOld].profile;
  const Profile& after = diff.profiles[kNew].profile;
  std::vector<std::string> notes = diff.doubts;
  const auto note_if = [&](bool holds, const char* text) {
    if (holds) notes.emplace_back(text);
  };
  note_if(!diff.difference.is_one_program,
          "the programs have different names, and next to no code in common");
  note_if(before.runs.size() == after.runs.size() && arguments_of(before) != arguments_of(after),
          "the runs had different arguments");
  note_if(before.options.streams != after.options.streams ||
              before.cuts.version != after.cuts.version ||
              before.options.references.granularity != after.options.references.granularity,
          "the streams were found in different ways, so their repeats are not quite comparable");
  note_if(moves_without_misses(diff.difference),
          "the misses are as many as before, but are judged to cost otherwise; a prefetch or "
          "another order can do that, and so can mere inlining");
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
  diff.doubts = doubts_of(diff);
  diff.notes = diff_notes(diff);
  return diff;
}

}  // namespace refprof

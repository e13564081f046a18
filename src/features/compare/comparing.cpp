// Reads and checks the files to compare or merge, and guards the file that a merge replaces.
#include "features/compare/comparing.h"

#include <absl/strings/match.h>

#include "analysis/profile/event_counts.h"
#include "analysis/profile/profile_file.h"
#include "base/error.h"
#include "features/output/output.h"
#include "features/output/terminal.h"
#include "features/show/text.h"

namespace refprof {

namespace {

void warn_of_gaps(const NamedProfile& input) {
  const auto& [name, profile] = input;
  if (profile.truncated()) warn({name + " is truncated: it lacks the end of its run"});
  if (profile.signatures.empty()) warn({name + " has no hot streams, so none can match"});
}

void tell_of_other_build(const std::string& name, double percent) {
  say(
      fmt::format("{} is of another build; {:.1f}% of its references are in code that was matched "
                  "with the profiles before it",
                  name, percent));
}

/// A merge keeps no single streams, and only a merge makes a profile of plain events.
bool is_merged(const Profile& profile) {
  return profile.runs.size() > 1 || profile.catalog.has_plain_events() ||
         (profile.streams.empty() && !profile.signatures.empty());
}

}  // namespace

Comparison compare_files(const std::string& test_path,
                         const std::vector<std::string>& train_paths) {
  ComparableProfiles comparable;
  std::optional<std::string> why_cut_otherwise;
  const auto check = [&](const NamedProfile& input) {
    if (auto why = comparable.add_if_cut_otherwise(input)) why_cut_otherwise = std::move(why);
    warn_of_gaps(input);
  };
  const NamedProfile test{test_path, read_profile(test_path)};
  check(test);
  Comparison comparison = compare(
      test.profile, merge_files(train_paths, {.on_other_build = tell_of_other_build}, check),
      test_path, train_paths.front());
  comparison.why_cut_otherwise = why_cut_otherwise;
  if (why_cut_otherwise) comparison.signatures.clear();
  return comparison;
}

void save_merge(const std::vector<std::string>& inputs, MergeOptions options,
                const std::string& path, bool force) {
  options.on_other_build = tell_of_other_build;
  const bool as_csv = absl::EndsWithIgnoreCase(path, ".csv");
  Output output(path, as_csv ? FileKind::event_counts : FileKind::profile, {force, inputs});
  const bool is_guarded = !force && output.has_predecessor();
  if (is_guarded && !as_csv && !is_merged(read_profile(path))) {
    refuse_output(path, "it is the profile of one run, which no merge made");
  }
  const Profile merged = merge_files(inputs, options, warn_of_gaps);
  const bool plain = merged.catalog.has_plain_events();
  if (!as_csv) {
    write_profile(merged, output.file());
  } else if (plain) {
    const std::string counts = event_counts_as_csv(merged);
    // A CSV file does not say whether a merge wrote it, so only an equal one is replaced.
    if (is_guarded && read_file(path) != counts) refuse_output(path, "it holds other counts");
    output.write(counts);
  } else {
    fail("{}: CSV cannot hold signatures; give the output another ending", path);
  }
  output.commit();
  say(fmt::format("wrote {}: {} from {}", output.file().name(),
                  counted(merged.signatures.size(), plain ? "event" : "signature"),
                  counted(merged.runs.size(), "run")));
}

}  // namespace refprof

// `refprof diff`: reads two profiles, says what makes their difference doubtful, and shows it.
#pragma once

#include "analysis/costs/difference.h"
#include "analysis/profile/compatibility.h"

namespace refprof {

struct Diff {
  /// By Version.
  std::array<NamedProfile, 2> profiles;
  Difference difference;
  /// Why the stalls cannot decide a gate. The notes repeat these.
  std::vector<std::string> doubts;
  std::vector<std::string> notes;

  /// Nothing if there are no costs, or the old profile has no stall.
  std::optional<double> stall_change_percent() const;
};

/// Fails if the profiles do not count the same kinds of references.
Diff diff_files(const std::string& old_path, const std::string& new_path);

/// Each of these lists at most `top` rows of each kind.
std::string diff_as_text(const Diff& diff, size_t top);
std::string diff_as_markdown(const Diff& diff, size_t top);
std::string diff_as_html(const Diff& diff, size_t top);
std::string diff_as_json(const Diff& diff, size_t top);

}  // namespace refprof

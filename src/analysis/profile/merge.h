// Combines the profiles of several runs into one.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/profile/compatibility.h"

namespace refprof {

struct MergeOptions {
  /// If true, every profile counts alike, however long its run. If false, heats are simply added.
  bool scaled = true;
  /// One positive factor for each profile, or none.
  std::vector<double> weights;
  /// Hears of each profile of a further build, with its `matched_percent`.
  std::function<void(const std::string& name, double percent)> on_other_build;
};

/// One profile of all the runs, matching signatures exactly. Fails unless they are comparable.
/// A scaled merge shares out the sum of the inputs' heats, so the totals still add up.
Profile merge(std::span<const NamedProfile> profiles, const MergeOptions& options = {});

/// Merges files or pipes, with one in memory at a time. `inspect` sees each once.
Profile merge_files(const std::vector<std::string>& paths, const MergeOptions& options,
                    const std::function<void(const NamedProfile&)>& inspect);

}  // namespace refprof

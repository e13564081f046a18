#pragma once

// Combines the profiles of several runs into one.

#include <functional>
#include <span>
#include <vector>

#include "analysis/profile/compatibility.h"

namespace refprof {

struct MergeOptions {
  /// Every profile counts alike, however long its run; else heats are added as they are.
  bool scaled = true;
  /// One positive factor for each profile, or none.
  std::vector<double> weights;
};

/// One profile of all the runs, matching signatures exactly. Fails unless they are comparable.
/// A scaled merge shares out the sum of the inputs' heats, so the totals still add up.
Profile merge(std::span<const NamedProfile> profiles, const MergeOptions& options = {});

/// The same for profiles that need not be in memory together. `profile_at` is asked for each of
/// `count` profiles in order, twice over, and its result need last only until it is asked again.
Profile merge(size_t count, const std::function<const NamedProfile&(size_t)>& profile_at,
              const MergeOptions& options = {});

/// The same for files or pipes, with one in memory at a time. `inspect` sees each once.
Profile merge_files(const std::vector<std::string>& paths, const MergeOptions& options,
                    const std::function<void(const NamedProfile&)>& inspect);

}  // namespace refprof

// Splits a profile's heat by thread, for reports.
#pragma once

#include "analysis/profile/profile.h"

namespace refprof {

struct ThreadSummary {
  uint32_t thread = 0;
  uint64_t references = 0;
  uint64_t hot_heat = 0;
  /// An index of the profile's signatures, if it has any heat.
  uint32_t hottest_signature = 0;
};

/// The threads that made references, busiest first. Empty unless the profile has heat by thread.
std::vector<ThreadSummary> summarize_threads(const Profile& profile);

/// The indices of the signatures that occur in the thread, with their heat there, hottest first.
/// Fails, without naming a file, if the profile cannot tell.
std::vector<std::pair<uint32_t, uint64_t>> signatures_of_thread(const Profile& profile,
                                                                uint64_t thread);

}  // namespace refprof

// Reads and writes plain frequency profiles: `event,count` in CSV. An event becomes a signature of
// length 1, so that they are compared and merged like any other profile. See Catalog::events.
#pragma once

#include <string>
#include <string_view>

#include "analysis/profile/profile.h"

namespace refprof {

inline constexpr size_t kMaxEventCountBytes = 64 << 20;

/// `name` is the file's, for messages.
Profile parse_event_counts(std::string_view text, const std::string& name);
std::string event_counts_as_csv(const Profile& profile);

}  // namespace refprof

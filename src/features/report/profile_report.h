#pragma once

#include <string>

#include "analysis/profile/profile.h"

namespace refprof {

/// Each lists at most `top` signatures.
std::string profile_as_text(const Profile& profile, size_t top);
/// The signatures of one thread, numbered as in the whole profile.
std::string thread_as_text(const Profile& profile, uint64_t thread, size_t top);
std::string thread_as_json(const Profile& profile, uint64_t thread, size_t top);
std::string profile_as_json(const Profile& profile, size_t top);

/// "1,200 references, 90.1% in 40 hot streams".
std::string profile_headline(const Profile& profile);

}  // namespace refprof

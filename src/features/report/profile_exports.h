#pragma once

// A profile for a browser, and for other tools' viewers.

#include <string>

#include "analysis/profile/profile.h"

namespace refprof {

/// Reads the source files and runs Graphviz's `dot`, and does without whichever is missing.
/// It lists at most `top` signatures.
std::string profile_as_html(const Profile& profile, size_t top);
/// A row for each of the `top` hottest signatures.
std::string profile_as_csv(const Profile& profile, size_t top);
std::string profile_as_pprof(const Profile& profile);
std::string profile_as_callgrind(const Profile& profile);

}  // namespace refprof

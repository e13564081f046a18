// A profile in each format of `refprof report`.
#pragma once

#include <string>

#include "analysis/profile/profile.h"

namespace refprof {

/// Each of these lists at most `top` loops or signatures.
std::string profile_as_text(const Profile& profile, size_t top);
std::string profile_as_json(const Profile& profile, size_t top);
std::string profile_as_csv(const Profile& profile, size_t top);
/// Reads the source files and runs Graphviz's `dot`, and does without whichever is missing.
std::string profile_as_html(const Profile& profile, size_t top);

/// The signatures of one thread, numbered as in the whole profile.
std::string thread_as_text(const Profile& profile, uint64_t thread, size_t top);
std::string thread_as_json(const Profile& profile, uint64_t thread, size_t top);

/// For other profilers' viewers: all references and the hot ones, by instruction.
std::string profile_as_pprof(const Profile& profile);
std::string profile_as_callgrind(const Profile& profile);

/// The notes on every run, and why the coverage falls short if it does.
std::vector<std::string> profile_notes(const Profile& profile);
/// "1,200 references, 90.1% in 40 hot streams".
std::string profile_headline(const Profile& profile);

}  // namespace refprof

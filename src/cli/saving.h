#pragma once

// How `record` and `analyze` put a profile in its place and tell of it.

#include "analysis/profile/profile_file.h"
#include "base/error.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "features/report/profile_report.h"
#include "features/show/profile_notes.h"

namespace refprof {

/// For a profile or trace of this run. A name that the user did not choose is easily used twice.
inline Predecessor predecessor_after(const Run& run, bool has_default_name) {
  if (run.failed()) return Predecessor::rescued;
  return has_default_name ? Predecessor::kept : Predecessor::dropped;
}

/// For a profile that has been written to the output.
inline void commit_profile(const Profile& profile, Output& output, bool has_default_name) {
  output.commit(predecessor_after(profile.runs.front(), has_default_name));
  warn(profile_notes(profile));
  say(fmt::format("wrote {}: {}", output.path() == "-" ? "standard output" : output.path(),
                  profile_headline(profile)));
}

}  // namespace refprof

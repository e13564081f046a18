#pragma once

// Quotes the lines of source files, as long as those are still what the program was built from.

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "analysis/profile/profile.h"

namespace refprof {

class SourceText {
 public:
  /// It keeps a reference to the profile.
  explicit SourceText(const Profile& profile);

  /// Without its indentation, and cut if it is very long. Empty if it cannot be quoted.
  std::string line_at(const Pc& pc, const Frame& frame);
  /// Names the files that were asked for so far, and have changed.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::vector<std::string> read_if_unchanged(const std::string& path, const Module& module);

  const Catalog& catalog_;
  absl::flat_hash_map<std::string, uint64_t> recorded_hashes_;
  std::vector<std::string> notes_;
  absl::flat_hash_map<std::string, std::vector<std::string>> files_;
};

}  // namespace refprof

// Quotes the lines of source files, as long as those are still what the program was built from.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "analysis/profile/profile.h"

namespace refprof {

class SourceText {
 public:
  /// The profile must outlive this object.
  explicit SourceText(const Profile& profile);

  /// The frame's source line, without its indentation and cut if very long. Empty if unknown.
  std::string line_at(const Pc& pc, const Frame& frame);
  /// A note for each file that `line_at` did not quote because it has changed.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::vector<std::string> read_if_unchanged(const std::string& path, const Module& module);

  const Catalog& catalog_;
  absl::flat_hash_map<std::string, uint64_t> recorded_hashes_;
  std::vector<std::string> notes_;
  absl::flat_hash_map<std::string, std::vector<std::string>> files_;
};

}  // namespace refprof

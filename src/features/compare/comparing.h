// `refprof compare` and `merge`: the work on profile files, and a comparison as text and JSON.
#pragma once

#include "analysis/profile/comparison.h"
#include "analysis/profile/merge.h"

namespace refprof {

struct ComparisonView {
  std::string test_name;
  std::vector<std::string> train_names;
  Match match = Match::exact;
  /// The most signatures to list in each group, such as those that only the test profile has.
  size_t top = SIZE_MAX;
};

/// Compares a profile file with the scaled merge of others, and warns of a cut or empty one.
Comparison compare_files(const std::string& test_path, const std::vector<std::string>& train_paths);

/// Saves the merge of the profile files at `path`, as CSV if its name ends so. Without `force` it
/// replaces no file that might be an original, such as the profile of a single run.
void save_merge(const std::vector<std::string>& inputs, MergeOptions options,
                const std::string& path, bool force);

std::string comparison_as_text(const Comparison& comparison, const ComparisonView& view);
std::string comparison_as_json(const Comparison& comparison, const ComparisonView& view);

}  // namespace refprof

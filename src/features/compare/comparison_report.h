#pragma once

#include <span>
#include <string>

#include "analysis/profile/comparison.h"

namespace refprof {

struct ComparisonView {
  std::string test_name;
  std::vector<std::string> train_names;
  Match match = Match::exact;
  /// The most signatures to list of each fate.
  size_t top = SIZE_MAX;
};

std::string comparison_as_text(const Comparison& comparison, const ComparisonView& view);
std::string comparison_as_json(const Comparison& comparison, const ComparisonView& view);

}  // namespace refprof

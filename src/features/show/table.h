#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace refprof {

/// Text in columns that are as wide as they need to be.
class Table {
 public:
  /// One character for each column: '<' aligns it left, and '>' right.
  explicit Table(std::string_view alignments) : alignments_(alignments) {}

  /// A row may have fewer cells than there are columns.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  /// Each line is indented by two spaces.
  std::string text() const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace refprof

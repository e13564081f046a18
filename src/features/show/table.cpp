#include "features/show/table.h"

#include <algorithm>

#include "features/show/words.h"

namespace refprof {

std::string Table::text() const {
  std::vector<size_t> widths(alignments_.size());
  for (const std::vector<std::string>& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      line += alignments_[column] == '<' ? fmt::format("  {:<{}}", row[column], widths[column])
                                         : fmt::format("  {:>{}}", row[column], widths[column]);
    }
    add_line(text, "{}", line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return text;
}

}  // namespace refprof

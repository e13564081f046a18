// Reads and writes CSV as spreadsheets do.
#pragma once

#include <csv.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace refprof {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// Splits one row after another into cells, without the spaces around them. It reuses its memory.
class CsvSplitter {
 public:
  explicit CsvSplitter(char separator);
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;
  ~CsvSplitter() { csv_free(&parser_); }

  /// Returns false if the line ends inside quotes, so that the row goes on in the next line.
  bool add_line(std::string_view line);

  bool is_open() const { return parser_.pstate != 0; }
  size_t size() const { return ends_.size(); }
  /// Empty if there is no such cell.
  std::string_view operator[](size_t column) const {
    if (column >= size()) return {};
    const size_t first = column == 0 ? 0 : ends_[column - 1];
    return {text_.data() + first, ends_[column] - first};
  }
  bool is_empty_from(size_t column) const {
    return column >= size() || (*this)[column].data() == text_.data() + text_.size();
  }

 private:
  csv_parser parser_{};
  std::string text_;
  std::vector<size_t> ends_;
};

struct CsvRow {
  /// The line in which the row ends, from 1.
  size_t line = 0;
  /// Without the spaces around them. Empty cells at the end are dropped.
  std::vector<std::string> cells;
};

/// Calls `visit` for each row that is not blank, until it returns false. Lines may end in any way.
/// Returns false if the text ends inside quotes.
bool read_csv(std::string_view text, char separator, const std::function<bool(CsvRow&)>& visit);

/// Quotes the text if needed, and puts a ' before what a spreadsheet would run as a formula.
std::string csv_text_cell(std::string_view text);
/// Removes the ' that `csv_text_cell` puts before a formula.
std::string_view text_of_csv_cell(std::string_view cell);

}  // namespace refprof

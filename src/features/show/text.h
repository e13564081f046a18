// Lays out plain text for a terminal: lines, paragraphs, tables and numbers.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/numbers.h"

namespace refprof {

/// The first `top` items, or all of them if there are fewer.
template <typename Item>
std::span<const Item> top_of(const std::vector<Item>& items, size_t top) {
  return std::span(items).first(std::min(top, items.size()));
}

/// Appends one formatted line. Control characters, which a terminal would obey, become '?'.
template <typename... Args>
void add_line(std::string& text, fmt::format_string<Args...> format, Args&&... args) {
  for (const char c : fmt::format(format, std::forward<Args>(args)...)) {
    text += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  }
  text += '\n';
}

/// Appends a wrapped paragraph. `lead` starts its first line, and the others are indented as far.
void add_paragraph(std::string& text, const std::string& lead, const std::string& paragraph);

/// "1,234,567", rounded.
std::string grouped(double number);
inline std::string grouped(uint64_t number) { return grouped(static_cast<double>(number)); }
/// "1 stream", "1,200 streams".
std::string counted(uint64_t count, std::string_view noun);
/// "512 B", "1.5 MiB".
std::string byte_size(uint64_t bytes);
/// 100 * part / whole, or 0 if the whole is 0.
double percent(auto part, auto whole) { return ratio(100 * static_cast<double>(part), whole); }
/// "12.5%".
std::string percent_text(double percentage);
/// "1.25x", "5.3x", "15x".
std::string times(double gain);

/// Text in columns that are as wide as they need to be.
class Table {
 public:
  /// `alignments` has one character for each column: '<' aligns it left, and '>' right.
  Table(std::string_view alignments, std::vector<std::string> first_row)
      : alignments_(alignments), rows_{std::move(first_row)} {}

  /// A row may have fewer cells than there are columns.
  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  /// Each line is indented by two spaces.
  std::string text() const;

 private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace refprof

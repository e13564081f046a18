// Wraps paragraphs, formats numbers and aligns columns.
#include "features/show/text.h"

#include <absl/strings/str_split.h>

#include <array>

#include "base/error.h"

namespace refprof {

void add_paragraph(std::string& text, const std::string& lead, const std::string& paragraph) {
  constexpr size_t kParagraphWidth = 100;
  std::string line = lead;
  const std::vector<std::string> words = absl::StrSplit(paragraph, ' ', absl::SkipEmpty());
  for (const std::string& word : words) {
    if (line.size() > lead.size() && line.size() + 1 + word.size() > kParagraphWidth) {
      add_line(text, "{}", line);
      line.assign(lead.size(), ' ');
    }
    line += line.size() > lead.size() ? " " + word : word;
  }
  if (!words.empty()) add_line(text, "{}", line);
}

std::string grouped(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  const size_t sign = digits.starts_with('-') ? 1 : 0;
  for (size_t end = digits.size(); end > 3 + sign; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string byte_size(uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits[unit]);
}

std::string percent_text(double percentage) { return fmt::format("{:.1f}%", percentage); }

std::string times(double gain) {
  return fmt::format("{:.{}f}x", gain, gain < 1.995 ? 2 : gain < 9.95 ? 1 : 0);
}

std::string Table::text() const {
  std::vector<size_t> widths(alignments_.size());
  for (const std::vector<std::string>& row : rows_) {
    REFPROF_ASSERT(row.size() <= widths.size());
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

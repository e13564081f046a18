// Escapes text for code spans and for sentences, and joins cells into tables.
#include "features/show/markdown.h"

#include <absl/strings/str_replace.h>

#include "features/show/text.h"

namespace refprof {

namespace {

std::string on_one_line(std::string_view text) {
  std::string line;
  add_line(line, "{}", text);
  line.pop_back();
  return line;
}

}  // namespace

std::string markdown_code(std::string_view text) {
  std::string fence = "`";
  while (text.find(fence) != text.npos) fence += '`';
  const char* padding = fence.size() > 1 ? " " : "";
  return fmt::format("{0}{1}{2}{1}{0}", fence, padding,
                     absl::StrReplaceAll(on_one_line(text), {{"|", "\\|"}}));
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : on_one_line(text)) {
    if (std::string_view("\\`*_[]<>|#~&!@$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string markdown_table(std::string_view alignments,
                           std::span<const std::vector<std::string>> rows) {
  std::string text;
  for (const std::vector<std::string>& cells : rows) {
    text += fmt::format("| {} |\n", fmt::join(cells, " | "));
    if (&cells != &rows.front()) continue;
    for (const char alignment : alignments) text += alignment == '>' ? "|--:" : "|---";
    text += "|\n";
  }
  return text;
}

}  // namespace refprof

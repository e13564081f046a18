// Feeds libcsv one line at a time, so that every row has a line number.
#include "base/csv.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

namespace refprof {

namespace {

bool is_formula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

}  // namespace

CsvSplitter::CsvSplitter(char separator) {
  csv_init(&parser_, 0);
  csv_set_delim(&parser_, separator);
  csv_set_space_func(&parser_, [](unsigned char c) { return static_cast<int>(c == ' '); });
}

bool CsvSplitter::add_line(std::string_view line) {
  if (!is_open()) {
    text_.clear();
    ends_.clear();
  }
  const auto on_cell = [](void* bytes, size_t size, void* data) {
    auto& self = *static_cast<CsvSplitter*>(data);
    const auto cell = absl::StripAsciiWhitespace({static_cast<const char*>(bytes), size});
    self.ends_.push_back(self.text_.append(cell.data(), cell.size()).size());
  };
  csv_parse(&parser_, line.data(), line.size(), on_cell, nullptr, this);
  csv_parse(&parser_, "\n", 1, on_cell, nullptr, this);
  return !is_open();
}

bool read_csv(std::string_view text, char separator, const std::function<bool(CsvRow&)>& visit) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  CsvSplitter cells(separator);
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    if (!cells.add_line(line)) continue;
    CsvRow row{number};
    for (size_t at = 0; !cells.is_empty_from(at); ++at) row.cells.emplace_back(cells[at]);
    if (!row.cells.empty() && !visit(row)) return true;
  }
  return !cells.is_open();
}

std::string csv_text_cell(std::string_view text) {
  std::string cell = (is_formula(text) ? "'" : "") + std::string(text);
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  return '"' + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + '"';
}

std::string_view text_of_csv_cell(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace refprof

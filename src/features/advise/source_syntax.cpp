// Cuts single lines at their brackets and separators. What does not fit the usual forms is not
// read.
#include "features/advise/source_syntax.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <filesystem>

namespace refprof {

namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool is_in_name(char c) { return absl::ascii_isalnum(c) || c == '_'; }

std::string trimmed(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace({text.data(), text.size()}));
}

/// The place of the bracket that closes the one at `open`.
size_t closing_bracket(std::string_view text, size_t open) {
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '(' || text[at] == '[');
    depth -= static_cast<int>(text[at] == ')' || text[at] == ']');
    if (depth == 0) return at;
  }
  return kNowhere;
}

/// Cuts the text at each separator that lies in no bracket.
std::vector<std::string> parts_between(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  size_t start = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '(' || text[at] == '[') {
      at = std::min(closing_bracket(text, at), text.size());
    } else if (text.substr(at).starts_with(separator)) {
      parts.push_back(trimmed(text.substr(start, at - start)));
      start = at + separator.size();
      at = start - 1;
    }
  }
  parts.push_back(trimmed(text.substr(start)));
  return parts;
}

std::string_view inside_parentheses(std::string_view header) {
  const size_t open = header.find('(');
  return open == kNowhere ? "" : header.substr(open + 1, closing_bracket(header, open) - open - 1);
}

bool starts_with_word(std::string_view line, std::string_view word) {
  return absl::AsciiStrToLower(std::string(line)).starts_with(word) && line.size() > word.size() &&
         !is_in_name(line[word.size()]);
}

/// Leaves out a loop's name and its label, as in `outer: do 10 i = 1, n`. Empty for another line.
std::string fortran_loop_header(std::string_view line) {
  std::string text = trimmed(line.substr(0, line.find('!')));
  if (!starts_with_word(text, "do")) text = parts_between(text, ":").back();
  if (!starts_with_word(text, "do")) return {};
  return text.substr(0, 2) + ' ' +
         text.substr(std::min(text.find_first_not_of(" ,0123456789", 2), text.size()));
}

/// In Fortran a call looks like a subscript.
bool is_fortran_word(std::string_view name) {
  return absl::StrContains(
      " if abs cos dble exp iand ieor int ior ishft log max min mod modulo real sin sqrt ",
      ' ' + absl::AsciiStrToLower(std::string(name)) + ' ');
}

/// The place of the name as a whole word that is no member, from `start` on.
size_t find_variable(std::string_view text, std::string_view name, size_t start = 0) {
  for (size_t at = text.find(name, start); at != kNowhere; at = text.find(name, at + 1)) {
    const std::string_view before = text.substr(0, at);
    const size_t end = at + name.size();
    const bool is_member =
        before.ends_with("->") || (before.ends_with('.') && !before.ends_with(".."));
    if (!is_member && (at == 0 || !is_in_name(text[at - 1])) &&
        (end == text.size() || !is_in_name(text[end])))
      return at;
  }
  return kNowhere;
}

std::optional<CountedLoop> counted_c_loop(std::string_view header) {
  const std::vector<std::string> clauses = parts_between(inside_parentheses(header), ";");
  if (clauses.size() != 3 || !absl::StrContains(clauses[2], "++")) return {};
  const std::vector<std::string> start = parts_between(clauses[0], "=");
  const std::vector<std::string> test = parts_between(clauses[1], "<");
  if (start.size() != 2 || test.size() != 2 || test[0].empty() || !start[0].ends_with(test[0]) ||
      parts_between(test[1], "&&").size() > 1 || parts_between(clauses[2], ",").size() > 1)
    return {};
  const bool includes_bound = test[1].starts_with('=');
  return CountedLoop{start[0].substr(0, start[0].size() - test[0].size()), test[0], start[1],
                     trimmed(test[1].substr(includes_bound ? 1 : 0)), includes_bound};
}

std::optional<CountedLoop> counted_rust_loop(std::string_view header) {
  const std::vector<std::string> sides = parts_between(header.substr(4), " in ");
  const std::vector<std::string> ends = parts_between(sides.back(), "..");
  if (sides.size() != 2 || ends.size() != 2) return {};
  const bool includes_bound = ends[1].starts_with('=');
  return CountedLoop{"", sides[0], ends[0], trimmed(ends[1].substr(includes_bound ? 1 : 0)),
                     includes_bound};
}

std::optional<CountedLoop> counted_fortran_loop(std::string_view header) {
  const std::vector<std::string> sides = parts_between(header, "=");
  const std::vector<std::string> ends = parts_between(sides.back(), ",");
  if (sides.size() != 2 || ends.size() != 2) return {};
  return CountedLoop{"", sides[0].substr(sides[0].find_last_of(" ,") + 1), ends[0], ends[1], true};
}

}  // namespace

std::optional<SourceLanguage> language_of_file(std::string_view path) {
  const std::string extension = std::filesystem::path(path).extension();
  const auto is_among = [&](const char* list) {
    return !extension.empty() && absl::StrContains(list, absl::AsciiStrToLower(extension) + ' ');
  };
  if (extension == ".c") return SourceLanguage::c;
  if (is_among(".rs ")) return SourceLanguage::rust;
  if (is_among(".f .for .ftn .f77 .f90 .f95 .f03 .f08 ")) return SourceLanguage::fortran;
  if (is_among(".c .cc .cpp .cxx .c++ .hh .hpp .hxx .tcc ")) return SourceLanguage::cpp;
  return {};
}

std::vector<std::string> loop_headers_in(std::string_view line, SourceLanguage language) {
  if (language == SourceLanguage::fortran) {
    const std::string header = fortran_loop_header(line);
    return header.empty() ? std::vector<std::string>() : std::vector{header};
  }
  std::vector<std::string> headers;
  while (starts_with_word(line, "for") || starts_with_word(line, "while")) {
    const size_t end = language == SourceLanguage::rust
                           ? std::min({line.find('{'), line.find("//"), line.size()})
                           : std::min(closing_bracket(line, line.find('(')), line.size() - 1) + 1;
    headers.push_back(trimmed(line.substr(0, end)));
    line.remove_prefix(std::min(line.find_first_not_of(" \t{", end), line.size()));
  }
  return headers;
}

int blocks_closed_by(std::string_view line, SourceLanguage language) {
  if (language != SourceLanguage::fortran)
    return static_cast<int>(std::ranges::count(line, '}') - std::ranges::count(line, '{'));
  if (!fortran_loop_header(line).empty()) return -1;
  const std::string lower = absl::AsciiStrToLower(std::string(line));
  const bool is_labelled = !lower.empty() && absl::ascii_isdigit(lower[0]);
  return is_labelled || lower.starts_with("end do") || lower.starts_with("enddo") ? 1 : 0;
}

std::optional<CountedLoop> counted_loop_in(std::string_view header, SourceLanguage language) {
  if (header.size() < 4) return {};
  return language == SourceLanguage::rust      ? counted_rust_loop(header)
         : language == SourceLanguage::fortran ? counted_fortran_loop(header)
                                               : counted_c_loop(header);
}

std::vector<Subscript> subscripts_in(std::string_view line, SourceLanguage language) {
  const char bracket = language == SourceLanguage::fortran ? '(' : '[';
  std::vector<Subscript> all;
  for (size_t open = line.find(bracket); open != kNowhere; open = line.find(bracket, open + 1)) {
    size_t start = open;
    while (start > 0 && (is_in_name(line[start - 1]) || line[start - 1] == '.' ||
                         line[start - 1] == '%' || line.substr(0, start).ends_with("->")))
      start -= line[start - 1] == '>' ? 2 : 1;
    const std::string_view array = line.substr(start, open - start);
    const size_t close = closing_bracket(line, open);
    if (array.empty() || !is_in_name(array[0]) || close == kNowhere ||
        (bracket == '(' && is_fortran_word(array)))
      continue;
    all.push_back({std::string(array), trimmed(line.substr(open + 1, close - open - 1))});
    open = close;
  }
  return all;
}

std::optional<std::string> range_in(std::string_view header, SourceLanguage language) {
  const bool is_rust = language == SourceLanguage::rust;
  const std::vector<std::string> sides =
      parts_between(is_rust ? header : inside_parentheses(header), is_rust ? " in " : " : ");
  if (sides.size() != 2 || absl::StrContains(sides[1], "..")) return {};
  const size_t start = std::min(sides[1].find_first_not_of('&'), sides[1].size());
  return sides[1].substr(start, sides[1].find(".iter") - start);
}

bool mentions(std::string_view text, std::string_view name) {
  return !name.empty() && find_variable(text, name) != kNowhere;
}

std::string with_value(std::string_view expression, std::string_view name,
                       const std::string& value) {
  const bool is_plain = expression == name || std::ranges::all_of(value, is_in_name);
  const std::string part = is_plain ? value : '(' + value + ')';
  std::string text(expression);
  for (size_t at = 0; (at = find_variable(text, name, at)) != kNowhere; at += part.size())
    text.replace(at, name.size(), part);
  return text;
}

}  // namespace refprof

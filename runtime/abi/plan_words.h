// Takes the lines, words and numbers of a plan from the front of a text. Nothing here can throw.
#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>

namespace refprof::plan_words {

using std::string_view;

inline char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_hex(char c) {
  return (c >= '0' && c <= '9') || (lower(c) >= 'a' && lower(c) <= 'f');
}
inline bool is_quoted(string_view word) { return !word.empty() && word.front() == '"'; }

/// Unlike `substr`, it cannot throw.
inline string_view take_front(string_view& text, size_t count) {
  const string_view front(text.data(), std::min(count, text.size()));
  text.remove_prefix(front.size());
  return front;
}

inline bool is_keyword(string_view word, string_view keyword) {
  return std::ranges::equal(word, keyword, {}, lower);
}

inline bool skip_prefix(string_view& word, string_view prefix) {
  string_view rest = word;
  if (!is_keyword(take_front(rest, prefix.size()), prefix)) return false;
  word = rest;
  return true;
}

inline string_view take_line(string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const string_view line = take_front(text, end - text.begin());
  skip_prefix(text, "\r");
  skip_prefix(text, "\n");
  return line;
}

/// Empty at a comment or the end of the line. A quoted text is one word, with its quotes.
inline string_view take_word(string_view& line) {
  while (!line.empty() && is_blank(line.front())) line.remove_prefix(1);
  size_t size = 0;
  if (is_quoted(line)) {
    for (size = 1; size < line.size() && line[size] != '"';) size += line[size] == '\\' ? 2 : 1;
    return take_front(line, size + 1);
  }
  while (size < line.size() && !is_blank(line[size]) && line[size] != '#') ++size;
  return take_front(line, size);
}

inline string_view peek_word(string_view line) { return take_word(line); }

template <typename Number>
bool read_number(string_view word, Number& number, int base = 10) {
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number, base);
  return error == std::errc() && end == word.end();
}

/// Takes the next word if it is this one.
inline bool skip_word(string_view& line, string_view keyword) {
  return is_keyword(peek_word(line), keyword) && !take_word(line).empty();
}

/// The word's index among the names, or their number.
template <typename Names>
size_t index_among(const Names& names, string_view word) {
  const auto matches = [&](string_view name) { return is_keyword(word, name); };
  return std::ranges::find_if(names, matches) - names.begin();
}

}  // namespace refprof::plan_words

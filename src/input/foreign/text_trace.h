// What the readers of text formats share: lines, words and numbers.
#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "base/csv.h"
#include "input/foreign/trace_builder.h"
#include "input/foreign/unpacked_input.h"

namespace refprof {

inline constexpr size_t kMaxLineBytes = 1 << 20;
/// How many lines of other text may come before the first record.
inline constexpr size_t kMaxTitleLines = 50;

/// Reads lines that end in LF, CR or CRLF, and drops a byte-order mark.
class LineReader {
 public:
  explicit LineReader(Input& input) : input_(input) {}

  /// False at the end. The line is valid until the next call.
  bool next(std::string_view& line);
  /// False for a last line without an ending.
  bool is_ended() const { return is_ended_; }
  std::string place() const { return fmt::format("{}: line {}", input_.name(), number_); }

 private:
  Input& input_;
  std::string text_;
  size_t at_ = 0;
  uint64_t number_ = 0;
  bool after_return_ = false;
  bool is_ended_ = true;
};

/// Splits a line at spaces and at the separators and quotes that a spreadsheet would add.
class LineWords {
 public:
  explicit LineWords(std::string_view line) : rest_(line) {}

  /// Empty at the end.
  std::string_view next() {
    size_t first = 0;
    while (first < rest_.size() && separates(rest_[first])) ++first;
    size_t end = first;
    while (end < rest_.size() && !separates(rest_[end])) ++end;
    const std::string_view word(rest_.data() + first, end - first);
    rest_.remove_prefix(end);
    return word;
  }

 private:
  static bool separates(char c) {
    constexpr uint64_t kSet = 1ULL << ' ' | 1ULL << '\t' | 1ULL << ',' | 1ULL << ';' | 1ULL << '"';
    return static_cast<uint8_t>(c) < 64 && (kSet >> c & 1) != 0;
  }

  std::string_view rest_;
};

inline bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Whether `text` is `word` in any letter case. `word` is in lower case.
inline bool spells(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {}, absl::ascii_tolower);
}

/// The word in lower case if it is one character, else 0.
inline char letter_of(std::string_view word) {
  return word.size() == 1 ? static_cast<char>(word[0] | 0x20) : '\0';
}

enum class Radix : uint8_t { decimal = 10, hex = 16 };

/// Returns false if the word is not a number. A word that starts with `0x` is hex in any radix.
bool try_number(std::string_view word, Radix radix, uint64_t& number);
/// Fails if the word is not a number. `what` names it in the message, such as "address".
uint64_t number_in(std::string_view word, Radix radix, std::string_view what);
/// A short, printable form for a message, in quotes.
std::string excerpt_of(std::string_view text);

/// The reader of one text format.
class TextFormat {
 public:
  TextFormat(UnpackedInput& input, TraceBuilder& trace) : trace_(trace), input_(input) {}
  virtual ~TextFormat() = default;

  /// Plays every line but blank ones, comments and a title.
  void read();

 protected:
  /// Returns false if the line is no record. Fails, having played nothing, if it is a faulty one.
  virtual bool play(std::string_view line, bool is_ended) = 0;
  /// What a record looks like.
  virtual std::string_view example() const = 0;
  /// The end mark that has to follow what was played, or nothing.
  virtual std::string_view missing_end() const { return {}; }
  /// Is called after the last line.
  virtual void add_warnings() const {}
  void warn(const std::string& sentence) const { trace_.warn(input_.name() + ": " + sentence); }

  TraceBuilder& trace_;

 private:
  UnpackedInput& input_;
};

}  // namespace refprof

#pragma once

// What the readers of text formats share: lines, words and numbers.

#include <array>
#include <string>
#include <string_view>

#include "input/foreign/trace_builder.h"
#include "input/foreign/unpacked_input.h"

namespace refprof {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
inline constexpr size_t kMaxLineBytes = 1 << 20;
/// Of other text before the first record.
inline constexpr size_t kMaxTitleLines = 50;

/// Lines may end in any way, and a byte-order mark is dropped.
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

/// The word in lower case if it is one character, else 0.
inline char letter_of(std::string_view word) {
  return word.size() == 1 ? static_cast<char>(word[0] | 0x20) : '\0';
}

enum class Radix : uint8_t { decimal = 10, hex = 16 };

/// `0x` always means hex.
bool try_number(std::string_view word, Radix radix, uint64_t& number);
/// `what` is for the message.
uint64_t number_in(std::string_view word, Radix radix, std::string_view what);
/// A short, printable form for a message, in quotes.
std::string excerpt_of(std::string_view text);

class TextFormat {
 public:
  virtual ~TextFormat() = default;
  /// Returns false if the line is no record. Fails, having played nothing, if it is a faulty one.
  virtual bool play(std::string_view line, bool is_ended) = 0;
  /// What a record looks like.
  virtual std::string_view example() const = 0;
  /// The end mark that has to follow what was played, or nothing.
  virtual std::string_view missing_end() const { return {}; }
};

/// Plays every line but blank ones, comments and a title.
void read_text_trace(UnpackedInput& input, TextFormat& format, TraceBuilder& trace);

}  // namespace refprof

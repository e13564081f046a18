// Splits text into lines and numbers, and tells a cut last line from a damaged one.
#include "input/foreign/text_trace.h"

#include <absl/strings/escaping.h>

#include <array>

namespace refprof {

namespace {

constexpr std::array<uint8_t, 256> kDigitValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(0xff);
  for (uint8_t digit = 0; digit < 16; ++digit) {
    values["0123456789abcdef"[digit]] = values["0123456789ABCDEF"[digit]] = digit;
  }
  return values;
}();

[[noreturn]] void refuse_number(std::string_view word, Radix radix, std::string_view what) {
  if (word.empty()) fail("the {} is missing", what);
  if (has_text(word, "E+") || has_text(word, "e+")) {
    fail(
        "the {} {} is in scientific notation: a spreadsheet has rounded away its digits; use the "
        "original file, or import the column as text",
        what, excerpt_of(word));
  }
  fail("the {} {} is not a {}", what, excerpt_of(word),
       radix == Radix::hex ? "hex number of up to 64 bits"
                           : "whole number of up to 64 bits; write plain digits, or 0x and hex");
}

}  // namespace

bool LineReader::next(std::string_view& line) {
  ++number_;
  size_t end = at_;
  while (true) {
    if (after_return_ && at_ < text_.size()) {
      after_return_ = false;
      if (text_[at_] == '\n') end = ++at_;
    }
    const auto is_ending = [](char c) { return c == '\n' || c == '\r'; };
    end = std::find_if(text_.data() + end, text_.data() + text_.size(), is_ending) - text_.data();
    if (end - at_ > kMaxLineBytes) fail("the line is past the limit of 1 MiB; is this text?");
    if (end < text_.size()) break;
    text_.erase(0, at_);
    end -= std::exchange(at_, 0);
    text_ += input_.read(kInputBlockBytes);
    if (end < text_.size()) continue;
    if (text_.empty()) {
      --number_;
      return false;
    }
    is_ended_ = false;
    text_ += '\n';
  }
  line = {text_.data() + at_, end - at_};
  // Files that were joined have a mark each.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  after_return_ = text_[end] == '\r';
  at_ = end + 1;
  return true;
}

bool try_number(std::string_view word, Radix radix, uint64_t& number) {
  if (word.size() > 2 && word[0] == '0' && (word[1] | 0x20) == 'x') {
    word.remove_prefix(2);
    radix = Radix::hex;
  }
  const auto base = static_cast<uint64_t>(radix);
  uint64_t value = 0;
  for (const uint8_t c : word) {
    const uint64_t digit = kDigitValues[c];
    if (digit >= base || __builtin_mul_overflow(value, base, &value) ||
        __builtin_add_overflow(value, digit, &value)) {
      return false;
    }
  }
  number = value;
  return !word.empty();
}

uint64_t number_in(std::string_view word, Radix radix, std::string_view what) {
  uint64_t number = 0;
  if (!try_number(word, radix, number)) refuse_number(word, radix, what);
  return number;
}

std::string excerpt_of(std::string_view text) {
  constexpr size_t kShownBytes = 40;
  return fmt::format("'{}{}'", absl::CHexEscape(std::string(text.substr(0, kShownBytes))),
                     text.size() > kShownBytes ? "..." : "");
}

void TextFormat::read() {
  LineReader lines(input_);
  bool has_record = false;
  size_t title_lines = 0;
  const auto play_line = [&](std::string_view line) {
    if (play(line, lines.is_ended())) {
      has_record = true;
      return;
    }
    const std::string_view first = LineWords(line).next();
    if (first.empty() || first.starts_with('#')) return;
    if (has_record || ++title_lines > kMaxTitleLines) {
      fail("{} is not like {}", excerpt_of(line), example());
    }
  };
  const auto play_all = [&] {
    for (std::string_view line; !trace_.satisfied() && lines.next(line);) {
      if (!lines.is_ended() && input_.is_cut()) break;
      try {
        play_line(line);
      } catch (const Error& error) {
        if (lines.is_ended() || !has_record) throw;
        trace_.note_cut(lines.place(), error.what());
      }
    }
    if (!has_record && !trace_.satisfied()) {
      fail("the file {} before any line like {}", input_.is_cut() ? "is cut short" : "ends",
           example());
    }
  };
  with_place([&] { return lines.place(); }, play_all);
  if (input_.is_cut()) trace_.note_cut(lines.place(), "its compressed data ends early");
  if (!missing_end().empty()) {
    trace_.note_cut(lines.place(), fmt::format("it lacks {}", missing_end()));
  }
  add_warnings();
}

}  // namespace refprof

// Parses a number and its suffix, and refuses what is ambiguous or out of range.
#include "base/amount.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <charconv>
#include <cmath>

#include "base/error.h"

namespace refprof {

uint64_t parse_amount(const std::string& text, uint64_t step) {
  long double amount = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, amount, std::chars_format::fixed);
  const std::string unit =
      absl::AsciiStrToLower(absl::StripPrefix({rest, size_t(end - rest)}, " "));
  int power = unit.empty() || unit == "b" ? 0 : -1;
  for (int letter = 0; letter < 4; ++letter) {
    for (const char* ending : {"", "b", "i", "ib"}) {
      if (unit == "kmgt"[letter] + std::string(ending)) power = letter + 1;
    }
  }
  if (error != std::errc() || !absl::ascii_isdigit(text.front()) || power < 0) {
    fail("'{}' is not an amount such as 5000, 32k or 1.5M", text);
  }
  amount *= std::pow(static_cast<long double>(step), power);
  if (amount > UINT64_MAX) fail("'{}' is too large", text);
  if (power == 0 && amount != std::floor(amount)) fail("'{}' is not a whole number", text);
  return static_cast<uint64_t>(std::round(amount));
}

double parse_sample_percent(const std::string& text) {
  double percent = 0;
  if (!absl::SimpleAtod(absl::StripSuffix(text, "%"), &percent) ||
      !(percent > 0 && percent <= 100)) {
    fail("give a percentage above 0 and up to 100, such as 10%");
  }
  if (percent < 1 && !text.ends_with('%')) {
    fail("that could be a share or a percentage; write {:g}% or {:g}%", 100 * percent, percent);
  }
  return percent;
}

uint64_t parse_memory_limit_bytes(const std::string& text) {
  const uint64_t bytes = parse_amount(text, 1024);
  if (bytes < 16 << 20) fail("give 16M or more, such as 512M or 2G");
  return bytes;
}

}  // namespace refprof

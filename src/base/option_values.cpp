#include "base/option_values.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "base/amount.h"
#include "base/error.h"

namespace refprof {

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

#pragma once

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string_view>

namespace refprof {

inline bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// In any letter case; `word` is in lower case.
inline bool spells(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {}, absl::ascii_tolower);
}

}  // namespace refprof

// Replaces the contents of registers and stack words, which may be secrets, by tokens.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace refprof {

/// Equal words get equal tokens, and a token tells nothing else: it is the word's SipHash under a
/// random key, which is never stored.
class WordTokens {
 public:
  /// Set in every token but that of 0, which is 0. No address has this bit.
  static constexpr uint64_t kMark = uint64_t{1} << 61;

  WordTokens();
  uint64_t token_of(uint64_t word);

 private:
  struct Known {
    uint64_t word = 0;
    uint64_t token = 0;
  };
  static constexpr int kRecentBits = 10;

  std::array<unsigned char, 16> key_{};
  /// Most words are the same at the next allocation.
  std::vector<Known> recent_{1 << kRecentBits};
};

}  // namespace refprof

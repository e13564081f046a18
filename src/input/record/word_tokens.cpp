// Hashes words with libsodium, behind a small cache.
#include "input/record/word_tokens.h"

#include <sodium/crypto_shorthash.h>
#include <unistd.h>

#include "base/error.h"
#include "base/numbers.h"

namespace refprof {

WordTokens::WordTokens() {
  static_assert(sizeof key_ == crypto_shorthash_KEYBYTES);
  if (getentropy(key_.data(), key_.size()) != 0) fail_with_errno("cannot get a random key");
}

uint64_t WordTokens::token_of(uint64_t word) {
  if (word == 0) return 0;
  Known& known = recent_[word * kGoldenRatio >> (64 - kRecentBits)];
  if (known.word != word) {
    uint64_t hash = 0;
    crypto_shorthash(reinterpret_cast<unsigned char*>(&hash),
                     reinterpret_cast<const unsigned char*>(&word), sizeof word, key_.data());
    known = {word, kMark | hash % kMark};
  }
  return known.token;
}

}  // namespace refprof

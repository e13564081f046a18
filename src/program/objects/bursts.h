// The schedule of --sample. It divides a run into equal periods, each with one burst of accesses
// that are analysed. The first burst opens the run. The others lie at fixed but irregular places in
// their periods, so that they cannot fall into step with a loop.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/bytes.h"

namespace refprof {

class Bursts {
 public:
  Bursts(double percent, uint64_t length)
      : length_(length),
        pause_(static_cast<uint64_t>(
            std::min(0x1p61, std::round(static_cast<double>(length) * (100 / percent - 1))))),
        left_(length) {}

  bool is_on() const { return is_on_; }
  /// The number of accesses until `is_on` may change; never 0.
  uint64_t left() const { return left_; }

  /// `count` is at most `left`.
  void advance(uint64_t count) {
    if ((left_ -= count) > 0) return;
    if (is_on_) {
      const uint64_t rest_of_period = pause_ - offset_;
      offset_ = hash_bytes(bytes_of(++period_)) % (pause_ + 1);
      left_ = rest_of_period + offset_;
    }
    is_on_ = left_ == 0;
    if (is_on_) left_ = length_;
  }

 private:
  uint64_t length_;
  uint64_t pause_;
  uint64_t left_;
  uint64_t period_ = 0;
  /// Where the latest burst starts within its period.
  uint64_t offset_ = 0;
  bool is_on_ = true;
};

}  // namespace refprof

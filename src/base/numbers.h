// Small arithmetic for hash tables, alignment and shares.
#pragma once

#include <cstdint>

namespace refprof {

/// 2^64 over the golden ratio. The top bits of a product with it are a cheap, even hash.
inline constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

constexpr uint64_t round_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step * step;
}

/// A hash whose high bits look random, also for numbers that are evenly spaced.
constexpr uint64_t scrambled(uint64_t number) {
  const uint64_t mixed = number * kGoldenRatio;
  return (mixed ^ mixed >> 32) * kGoldenRatio;
}

/// 0 if there is no whole.
constexpr double ratio(auto part, auto whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace refprof

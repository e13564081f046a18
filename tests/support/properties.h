// Random values for property tests.
#pragma once

#include <rapidcheck.h>

#include <vector>

namespace refprof {

/// Within rc::check: a number from `least` to `most`, which shrinks towards `least`.
inline uint32_t pick(uint32_t least, uint32_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

/// Within rc::check: numbers below `limit`. Later cases have more of them, up to 100.
inline std::vector<uint32_t> pick_many(uint32_t limit) {
  return *rc::gen::container<std::vector<uint32_t>>(
      rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, limit)));
}

}  // namespace refprof

// A speed-up in JSON, the same way in every result.
#pragma once

#include "features/run/speed_ratio.h"
#include "features/show/json.h"

namespace refprof {

inline Json ratio_json(const SpeedRatio& ratio) {
  return {{"ratio", ratio.estimate}, {"low", ratio.low}, {"high", ratio.high}};
}

}  // namespace refprof

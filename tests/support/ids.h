// Makes lists of ids from plain numbers.
#pragma once

#include <vector>

#include "program/objects/reference.h"

namespace refprof {

inline std::vector<PcId> pc_ids(const std::vector<uint32_t>& numbers) {
  std::vector<PcId> pcs;
  pcs.reserve(numbers.size());
  for (const uint32_t number : numbers) pcs.push_back(PcId{number});
  return pcs;
}

}  // namespace refprof

// Union-find: sets of numbers, each at first alone. A set is named by its least member.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace refprof {

class DisjointSets {
 public:
  uint32_t find(uint32_t item) {
    while (parents_.size() <= item) parents_.push_back(static_cast<uint32_t>(parents_.size()));
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void join(uint32_t a, uint32_t b) {
    a = find(a);
    b = find(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<uint32_t> parents_;
};

}  // namespace refprof

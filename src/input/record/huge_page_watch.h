// Looks now and then at which of a running program's mappings are on huge pages.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <set>
#include <vector>

namespace refprof {

class HugePageWatch {
 public:
  explicit HugePageWatch(pid_t process) : process_(process) {}

  /// A look makes the kernel go over the program's page tables, so looks get rarer as the run goes.
  void look_if_due();
  /// The start and end of each that has asked for huge pages, or has mostly got them.
  std::vector<std::pair<uint64_t, uint64_t>> mappings() const {
    return {mappings_.begin(), mappings_.end()};
  }

 private:
  pid_t process_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point due_ = started_;
  std::set<std::pair<uint64_t, uint64_t>> mappings_;
};

}  // namespace refprof

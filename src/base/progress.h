// Says what long work is doing. The work writes it, and any thread may read it.
#pragma once

#include <atomic>
#include <cstdint>

namespace refprof {

struct Progress {
  /// A string literal, such as "recording".
  std::atomic<const char*> activity = nullptr;
  std::atomic<const char*> unit = nullptr;
  std::atomic<uint64_t> done = 0;

  /// Without a unit there is nothing to count.
  void begin(const char* new_activity, const char* new_unit = nullptr) {
    done = 0;
    unit = new_unit;
    activity = new_activity;
  }
};

}  // namespace refprof

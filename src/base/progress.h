// Says what long work is doing. The work writes it, and any thread may read it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>

namespace refprof {

struct Progress {
  using Clock = std::chrono::steady_clock;

  /// A string literal, such as "recording".
  std::atomic<const char*> activity = nullptr;
  std::atomic<const char*> unit = nullptr;
  std::atomic<uint64_t> done = 0;
  /// What `done` will reach, or 0 if that is not known.
  std::atomic<uint64_t> total = 0;
  /// For work that knows how far it is without a total: from 0 to 1, and negative until it does.
  std::atomic<double> share = -1;
  /// Grows while the work goes on, even if nothing gets done.
  std::atomic<uint64_t> signs_of_life = 0;
  std::atomic<Clock::time_point> began{};

  /// Without a unit, the count is not shown.
  void begin(const char* new_activity, const char* new_unit = nullptr, uint64_t new_total = 0) {
    done = 0;
    total = new_total;
    share = -1;
    began = Clock::now();
    unit = new_unit;
    activity = new_activity;
  }

  std::optional<double> share_done() const {
    if (const uint64_t all = total) return static_cast<double>(done) / static_cast<double>(all);
    const double known = share;
    return known >= 0 ? std::optional(known) : std::nullopt;
  }
};

}  // namespace refprof

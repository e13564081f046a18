// The machine's meter for `advise` and `tune`: the time that an out-of-order core takes. Misses
// overlap within a short distance, unless one needs the other's value or a branch between them
// surprises; pages have to be translated; and memory has a bandwidth. The constants are typical of
// current x86 servers, so the times are for ranking layouts and are no forecast of seconds.
#pragma once

#include <array>

#include "analysis/machine/prefetchers.h"

namespace refprof {

using Picoseconds = int64_t;

constexpr double to_ns(Picoseconds time) { return static_cast<double>(time) / 1000; }

class Clock {
 public:
  struct Request {
    /// When its address is known, when its page is translated, and when its data is there.
    Picoseconds start;
    Picoseconds translated = start;
    Picoseconds done = start + kLatency[0];
    bool is_streamed = false;
  };

  /// Without a machine, every demand hits: the time that no layout can beat.
  Clock() = default;
  Clock(const HierarchyShape& /*shape*/, size_t line_slots, size_t page_slots)
      : line_ready_(line_slots), page_ready_(page_slots) {}

  [[gnu::always_inline]] Request open(const Demand& demand) {
    Picoseconds dispatched = std::max(dispatched_ + kDispatch, retired_[++count_ % kInFlight]);
    if (demand.is_surprise) dispatched = std::max(dispatched, last_loaded_) + kSurprise;
    dispatched_ = dispatched;
    // A distance of 0 selects the oldest slot. That demand is long done, so there is no wait.
    const size_t distance = demand.producer_distance < kInFlight ? demand.producer_distance : 0;
    return {std::max(dispatched, loaded_[(count_ - distance) % kInFlight])};
  }
  Request open_prefetch(bool is_chained) {
    dispatched_ += kDispatch;
    return {is_chained ? std::max(dispatched_, last_loaded_) : dispatched_};
  }
  static Request open_hardware_prefetch(const Request& cause) {
    return {.start = cause.start, .is_streamed = true};
  }

  [[gnu::always_inline]] void on_page(Request& request, PageLookup page) {
    Picoseconds& ready = page_ready_[page.slot];
    if (!page.hit) {
      ready = page.walk_level == 0 ? request.start + kSecondTlb
                                   : transfer(page.walk_level, request.start + kPageWalk, false);
    }
    request.translated = std::max(request.translated, ready);
  }
  [[gnu::always_inline]] void on_line(Request& request, LineLookup line) {
    Picoseconds& ready = line_ready_[line.slot];
    if (line.level != 0) ready = transfer(line.level, request.translated, request.is_streamed);
    request.done = std::max({request.done, ready, request.translated + kLatency[0]});
  }
  void on_prefetched_line(Request& request, LineLookup line) { on_line(request, line); }

  /// Returns how much later the demand makes the run end.
  [[gnu::always_inline]] Picoseconds close(const Request& request, const Demand& demand) {
    // A store waits for its line in a buffer, and holds up the run only when memory is far behind.
    const Picoseconds done =
        demand.is_store ? std::max(request.start, bus_free_ - kLatency[kMemory]) : request.done;
    if (!demand.is_store) last_loaded_ = done;
    loaded_[count_ % kInFlight] = done;
    const Picoseconds before = std::exchange(now_, std::max(now_, done));
    retired_[count_ % kInFlight] = now_;
    return now_ - before;
  }

 private:
  static constexpr size_t kInFlight = 64;
  /// For a reference and the four or five instructions around it.
  static constexpr Picoseconds kDispatch = 350;
  static constexpr Picoseconds kSurprise = 4000;
  /// By level: the time to a line, and how long it keeps the next one waiting. Only so many misses
  /// can be open at once, but the hardware prefetcher has buffers of its own.
  static constexpr std::array<Picoseconds, kMemory + 1> kLatency{1100, 3500, 13000, 30000, 100000};
  static constexpr std::array<Picoseconds, kMemory + 1> kOccupancy{0, 400, 1000, 2000, 8000};
  static constexpr std::array<Picoseconds, kMemory + 1> kStreamOccupancy{0, 400, 1000, 2000, 4000};
  static constexpr Picoseconds kSecondTlb = 2000;
  /// The upper levels of a page walk. The last level is a load like any other.
  static constexpr Picoseconds kPageWalk = 10000;

  /// When a line that is asked for at `time` arrives.
  Picoseconds transfer(Level level, Picoseconds time, bool is_streamed) {
    bus_free_ =
        std::max(bus_free_, dispatched_) + (is_streamed ? kStreamOccupancy : kOccupancy)[level];
    return std::max(time + kLatency[level], bus_free_);
  }

  /// When each line of the first cache and of the first TLB arrives.
  std::vector<Picoseconds> line_ready_;
  std::vector<Picoseconds> page_ready_;
  uint64_t count_ = 0;
  Picoseconds now_ = 0;
  Picoseconds dispatched_ = 0;
  Picoseconds last_loaded_ = 0;
  Picoseconds bus_free_ = 0;
  /// For the demands that are in flight.
  std::array<Picoseconds, kInFlight> loaded_{};
  std::array<Picoseconds, kInFlight> retired_{};
};

/// Give it a shape from `as_typical_server`.
using TimedMachine = Machine<Clock, RunAheadPrefetcher>;

}  // namespace refprof

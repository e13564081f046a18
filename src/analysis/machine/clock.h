// The machine's meter for `advise` and `tune`: the time that an out-of-order core takes. Misses
// overlap within a short distance, unless one needs the other's value or a branch between them
// surprises; pages have to be translated; and memory has a bandwidth. The times are for comparing
// layouts, and are no forecast of seconds.
#pragma once

#include <array>

#include "analysis/machine/prefetchers.h"

namespace refprof {

constexpr double to_ns(Picoseconds time) { return static_cast<double>(time) / 1000; }

class Clock {
 public:
  struct Request {
    /// When its address is known, when its page is translated, and when its data is there.
    Picoseconds start;
    Picoseconds translated = start;
    Picoseconds done = start;
    bool is_streamed = false;
    uint32_t lines = 0;
  };

  /// Without a machine, every demand hits: the time that no layout can beat.
  explicit Clock(const Delays& delays) : delays_(delays) {}
  Clock(const HierarchyShape& shape, size_t line_slots, size_t page_slots)
      : delays_(shape.delays), line_ready_(line_slots), page_ready_(page_slots) {}

  [[gnu::always_inline]] Request open(const Demand& demand) {
    Picoseconds dispatched = std::max(dispatched_ + demand.pace.work_ps,
                                      retired_[(++count_ - demand.pace.window) % kInFlight]);
    if (demand.is_surprise) dispatched = std::max(dispatched, last_loaded_) + kSurprise;
    dispatched_ = dispatched;
    // A distance of 0 selects the oldest slot. That demand is long done, so there is no wait.
    const size_t distance = demand.producer_distance < kInFlight ? demand.producer_distance : 0;
    const Picoseconds start = std::max(dispatched, loaded_[(count_ - distance) % kInFlight]);
    return {start, start, start + delays_.latency[0]};
  }
  Request open_prefetch(bool is_chained) {
    dispatched_ += Pace::kUsualWorkPs;
    return {is_chained ? std::max(dispatched_, last_loaded_) : dispatched_};
  }
  static Request open_hardware_prefetch(const Request& cause) {
    return {.start = cause.start, .is_streamed = true};
  }

  [[gnu::always_inline]] void on_page(Request& request, PageLookup page) {
    Picoseconds& ready = page_ready_[page.slot];
    if (!page.hit)
      ready = page.walk_level == 0 ? request.start + kSecondTlb : walk(page, request.start);
    request.translated = std::max(request.translated, ready);
  }
  [[gnu::always_inline]] void on_line(Request& request, LineLookup line) {
    Picoseconds& ready = line_ready_[line.slot];
    if (line.level != 0) ready = transfer(line.level, request.translated, request.is_streamed);
    request.done = std::max({request.done, ready, request.translated + delays_.latency[0]});
    ++request.lines;
  }
  void on_prefetched_line(Request& request, LineLookup line) { on_line(request, line); }

  /// Returns how much later the demand makes the run end.
  [[gnu::always_inline]] Picoseconds close(const Request& request, const Demand& demand) {
    if (request.lines > 1) [[unlikely]]
      split(request, demand.is_store);
    // A store waits for its line in a buffer, and holds up the run only when memory is far behind.
    const Picoseconds done = demand.is_store
                                 ? std::max(request.start, bus_free_ - delays_.latency[kMemory])
                                 : request.done;
    if (!demand.is_store) last_loaded_ = done;
    loaded_[count_ % kInFlight] = done;
    const Picoseconds before = std::exchange(now_, std::max(now_, done));
    retired_[count_ % kInFlight] = now_;
    return now_ - before;
  }

 private:
  static constexpr size_t kInFlight = Pace::kWidestWindow;
  static constexpr Picoseconds kSurprise = 4000;
  static constexpr Picoseconds kSecondTlb = 2000;

  /// When a line that is asked for at `time` arrives.
  Picoseconds transfer(Level level, Picoseconds time, bool is_streamed) {
    bus_free_ = std::max(bus_free_, dispatched_) +
                (is_streamed ? delays_.stream_occupancy : delays_.occupancy)[level];
    return std::max(time + delays_.latency[level], bus_free_);
  }

  /// An access that crosses into a second line takes another turn at the cache, and a store two. A
  /// load also holds one of a few buffers until both its parts are there.
  void split(const Request& request, bool is_store) {
    dispatched_ += Pace::kUsualWorkPs * (is_store ? 2 : 1);
    if (is_store) return;
    Picoseconds& free = split_buffers_free_[splits_++ % split_buffers_free_.size()];
    dispatched_ = std::max(dispatched_, std::exchange(free, request.done));
  }

  /// When a page walk that is asked for at `time` ends.
  Picoseconds walk(PageLookup page, Picoseconds time) {
    walker_free_ = std::max(walker_free_, dispatched_) + delays_.walk_occupancy[page.walk_level];
    return std::max(transfer(page.walk_level, time + delays_.page_walk[page.walk_level], false),
                    walker_free_);
  }

  Delays delays_;
  /// When each line of the first cache and of the first TLB arrives.
  std::vector<Picoseconds> line_ready_;
  std::vector<Picoseconds> page_ready_;
  uint64_t count_ = 0;
  Picoseconds now_ = 0;
  Picoseconds dispatched_ = 0;
  Picoseconds last_loaded_ = 0;
  Picoseconds bus_free_ = 0;
  Picoseconds walker_free_ = 0;
  uint64_t splits_ = 0;
  std::array<Picoseconds, 4> split_buffers_free_{};
  /// For the demands that are in flight.
  std::array<Picoseconds, kInFlight> loaded_{};
  std::array<Picoseconds, kInFlight> retired_{};
};

/// Give it a shape from `as_typical_server`.
using TimedMachine = Machine<Clock, RunAheadPrefetcher>;

}  // namespace refprof

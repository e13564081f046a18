// The machine's meter for `simulate`: it counts misses, and what becomes of each prefetched line.
#pragma once

#include "analysis/machine/machine.h"

namespace refprof {

/// A prefetch is never a miss.
struct MemoryCounts {
  /// Accesses that lacked a line in the first level, and the lines that they fetched.
  uint64_t misses = 0;
  uint64_t missed_lines = 0;
  /// Of those lines, how many each further level lacked too.
  std::vector<uint64_t> outer_misses;
  uint64_t tlb_misses = 0;

  /// Prefetches that fetched a line: useful + evicted_unused + still_resident.
  uint64_t issued = 0;
  uint64_t useful = 0;
  uint64_t evicted_unused = 0;
  uint64_t still_resident = 0;
  /// The useful ones that came fewer accesses ahead than the lead.
  uint64_t late = 0;
  /// Prefetches of a line that was there already.
  uint64_t redundant = 0;
};

enum class Outcome : uint8_t {
  hit,
  /// The first use of a prefetched line.
  prefetched,
  miss
};

class MissCounter {
 public:
  struct Request {
    Outcome outcome = Outcome::hit;
    bool missed_tlb = false;
  };

  /// A prefetch is late if its line is used fewer than `lead` accesses after it.
  MissCounter(const HierarchyShape& shape, size_t line_slots, size_t /*page_slots*/, uint64_t lead)
      : lead_(lead),
        prefetched_at_(line_slots),
        counts_{.outer_misses = std::vector<uint64_t>(shape.levels.size() - 1)} {}

  Request open(const Demand& /*demand*/) { return ++now_, Request(); }
  static Request open_prefetch(bool /*is_chained*/) { return {}; }
  static Request open_hardware_prefetch(Request /*cause*/) { return {}; }
  static void on_page(Request& request, PageLookup page) { request.missed_tlb |= !page.hit; }

  [[gnu::always_inline]] void on_line(Request& request, LineLookup line) {
    if (line.level != 0) {
      request.outcome = Outcome::miss;
      ++counts_.missed_lines;
      refill(line.slot, 0);
      const size_t missed = std::min<size_t>(line.level - 1, counts_.outer_misses.size());
      for (size_t level = 0; level < missed; ++level) ++counts_.outer_misses[level];
    } else if (uint64_t& prefetched_at = prefetched_at_[line.slot]; prefetched_at != 0) {
      request.outcome = std::max(request.outcome, Outcome::prefetched);
      ++counts_.useful;
      counts_.late += static_cast<uint64_t>(now_ - std::exchange(prefetched_at, 0) < lead_);
    }
  }

  void on_prefetched_line(Request& /*request*/, LineLookup line) {
    ++(line.level == 0 ? counts_.redundant : counts_.issued);
    if (line.level != 0) refill(line.slot, now_);
  }

  Outcome close(Request request, const Demand& /*demand*/) {
    if (request.outcome == Outcome::miss) ++counts_.misses;
    if (request.missed_tlb) ++counts_.tlb_misses;
    return request.outcome;
  }

  MemoryCounts counts() const {
    MemoryCounts counts = counts_;
    counts.still_resident = prefetched_at_.size() - std::ranges::count(prefetched_at_, 0);
    return counts;
  }

 private:
  void refill(uint32_t slot, uint64_t prefetched_at) {
    counts_.evicted_unused += static_cast<uint64_t>(prefetched_at_[slot] != 0);
    prefetched_at_[slot] = prefetched_at;
  }

  uint64_t lead_;
  /// Counts accesses, and is never 0.
  uint64_t now_ = 1;
  /// For each slot of the first level: when its line was prefetched, or 0 once it has been used.
  std::vector<uint64_t> prefetched_at_;
  MemoryCounts counts_;
};

}  // namespace refprof

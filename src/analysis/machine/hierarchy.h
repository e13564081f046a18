#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "analysis/machine/cache.h"

namespace refprof {

/// What happened in one hierarchy. A prefetch is never a miss.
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

/// Levels of cache and a TLB, with the accounts of the prefetches into the first level. Loads and
/// stores are alike. Each level evicts on its own, and nothing is written back.
class Hierarchy {
 public:
  Hierarchy(const HierarchyShape& shape, uint64_t lead)
      : first_(shape.levels.front()),
        outer_(shape.levels.begin() + 1, shape.levels.end()),
        tlb_(shape.tlb),
        lead_(lead),
        prefetched_at_(shape.levels.front().lines + 1),
        counts_{.outer_misses = std::vector<uint64_t>(outer_.size())} {}

  uint64_t line_bytes() const { return first_.address_of(1); }

  [[gnu::always_inline]] Outcome access(uint64_t address, uint32_t size_bytes) {
    ++now_;
    const uint64_t line = first_.line_of(address);
    const bool is_plain = !tlb_ && line == first_.line_of(address + size_bytes - 1);
    const Outcome outcome = is_plain ? demand(line) : access_in_full(address, size_bytes);
    if (outcome == Outcome::miss) ++counts_.misses;
    return outcome;
  }

  /// Like a load, it passes through the TLB and all levels, and refreshes a line that is there.
  [[gnu::always_inline]] void prefetch(uint64_t address) {
    if (tlb_) translate(address, address);
    const Cache::Lookup found = first_.touch(first_.line_of(address));
    if (found.hit) {
      ++counts_.redundant;
      return;
    }
    ++counts_.issued;
    refill(found.slot, now_);
    if (!outer_.empty()) outer_levels_missed(address);
  }

  void prefetch_all(std::span<const uint64_t> addresses) {
    for (size_t at = 0; at < addresses.size(); ++at) {
      if (at > 0 && !tlb_ && first_.line_of(addresses[at] ^ addresses[at - 1]) == 0) {
        ++counts_.redundant;
      } else {
        prefetch(addresses[at]);
      }
    }
  }

  MemoryCounts counts() const {
    MemoryCounts counts = counts_;
    counts.still_resident = prefetched_at_.size() - std::ranges::count(prefetched_at_, 0);
    return counts;
  }

 private:
  [[gnu::noinline]] Outcome access_in_full(uint64_t address, uint32_t size_bytes) {
    const uint64_t last_byte = address + std::min<uint64_t>(size_bytes - 1, ~address);
    if (tlb_ && !translate(address, last_byte)) ++counts_.tlb_misses;
    uint64_t line = first_.line_of(address);
    Outcome outcome = demand(line);
    while (line != first_.line_of(last_byte)) outcome = std::max(outcome, demand(++line));
    return outcome;
  }

  [[gnu::always_inline]] Outcome demand(uint64_t line) {
    const Cache::Lookup found = first_.touch(line);
    if (!found.hit) {
      ++counts_.missed_lines;
      refill(found.slot, 0);
      const size_t missed = outer_.empty() ? 0 : outer_levels_missed(first_.address_of(line));
      for (size_t level = 0; level < missed; ++level) ++counts_.outer_misses[level];
      return Outcome::miss;
    }
    uint64_t& prefetched_at = prefetched_at_[found.slot];
    if (prefetched_at == 0) return Outcome::hit;
    ++counts_.useful;
    counts_.late += static_cast<uint64_t>(now_ - prefetched_at < lead_);
    prefetched_at = 0;
    return Outcome::prefetched;
  }

  void refill(uint32_t slot, uint64_t prefetched_at) {
    counts_.evicted_unused += static_cast<uint64_t>(prefetched_at_[slot] != 0);
    prefetched_at_[slot] = prefetched_at;
  }

  [[gnu::noinline]] size_t outer_levels_missed(uint64_t address) {
    size_t level = 0;
    while (level < outer_.size() && !outer_[level].touch(outer_[level].line_of(address)).hit) {
      ++level;
    }
    return level;
  }

  /// Whether the TLB had all the pages.
  [[gnu::noinline]] bool translate(uint64_t first_byte, uint64_t last_byte) {
    uint64_t page = tlb_->line_of(first_byte);
    bool hit = tlb_->touch(page).hit;
    while (page != tlb_->line_of(last_byte)) hit &= tlb_->touch(++page).hit;
    return hit;
  }

  Cache first_;
  std::vector<Cache> outer_;
  std::optional<Cache> tlb_;
  uint64_t lead_;
  /// Counts accesses, and is never 0.
  uint64_t now_ = 1;
  /// For each slot of the first level: when its line was prefetched, or 0 once it has been used.
  std::vector<uint64_t> prefetched_at_;
  MemoryCounts counts_;
};

}  // namespace refprof

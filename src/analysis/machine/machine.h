// The one model of a processor's memory system: TLBs, levels of cache and a hardware prefetcher.
// A meter watches it: MissCounter counts what happens, and Clock says how long that takes.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "analysis/machine/cache.h"

namespace refprof {

/// What a trace does not show of an instruction.
struct Pace {
  /// For a reference and the four or five instructions around it.
  static constexpr uint32_t kUsualWorkPs = 350;
  static constexpr uint16_t kWidestWindow = 64;

  /// The time that the processor needs for a reference and all else since the one before.
  uint32_t work_ps = kUsualWorkPs;
  /// How many references can be under way at once.
  uint16_t window = kWidestWindow;
  bool is_on_huge_pages = false;
};

/// A load or store of the program.
struct Demand {
  uint64_t address;
  uint32_t size_bytes;
  /// Any small number that tells its instruction from the others, for the hardware prefetcher.
  uint32_t instruction;
  /// All threads run on one core so far.
  uint32_t thread;
  bool is_store;
  /// How many demands ago its address was loaded; 0 if it does not wait for a load.
  uint32_t producer_distance;
  /// A branch before it was probably mispredicted.
  bool is_surprise;
  Pace pace;
};

/// Where something was found: a level of cache, counted from 0, or kMemory.
using Level = uint32_t;
inline constexpr Level kMemory = kMaxLevels;

struct LineLookup {
  /// Its place in the first level, where it now is.
  uint32_t slot;
  Level level;
};

struct PageLookup : Cache::Lookup {
  /// Where a page walk found the page's entry; 0 if there was no walk.
  Level walk_level;
};

struct NoPrefetcher {
  void observe(const auto&... /*arguments*/) {}
};

/// Each level evicts on its own, and nothing is written back. For each demand or prefetch, the
/// meter opens a request, hears of each page and line that it looks up, and closes it.
template <typename Meter, typename Prefetcher = NoPrefetcher>
class Machine {
 public:
  explicit Machine(const HierarchyShape& shape, const auto&... meter_options)
      : first_(shape.levels.front()),
        tlb_(shape.tlb),
        second_tlb_(shape.second_tlb),
        meter_(shape, first_.slots(), tlb_ ? tlb_->slots() : 0, meter_options...) {
    for (size_t level = 1; level < shape.levels.size(); ++level) {
      outer_.emplace_back(shape.levels[level], level >= shape.first_shared_level);
    }
  }

  /// Returns what the meter says of it.
  [[gnu::always_inline]] auto access(const Demand& demand) {
    const uint64_t address = demand.address;
    const uint64_t last_byte = address + std::min<uint64_t>(demand.size_bytes - 1, ~address);
    auto request = meter_.open(demand);
    is_on_huge_pages_ = demand.pace.is_on_huge_pages;
    if (tlb_) {
      uint64_t page = page_of(address);
      do meter_.on_page(request, translate(page));
      while (page++ != page_of(last_byte));
    }
    uint64_t line = first_.line_of(address);
    do meter_.on_line(request, fetch(line));
    while (line++ != first_.line_of(last_byte));
    prefetcher_.observe(demand, request, first_.address_of(1), [&](uint64_t ahead) {
      fetch_ahead(meter_.open_hardware_prefetch(request), ahead);
    });
    return meter_.close(request, demand);
  }

  /// A prefetch instruction. If `is_chained`, its address comes from the latest load.
  void prefetch(uint64_t address, bool is_chained = false) {
    fetch_ahead(meter_.open_prefetch(is_chained), address);
  }

  /// Puts a line into the last level, as an earlier part of the run did that is not replayed.
  void warm(uint64_t address) {
    Cache& last = outer_.empty() ? first_ : outer_.back();
    last.touch(last.line_of(address));
    latest_line_ = {};
  }

  /// Speeds up a coming access, and changes nothing in the model.
  void load_ahead(uint64_t address) const {
    if (!outer_.empty()) outer_.back().load_ahead(outer_.back().line_of(address));
  }

  const Meter& meter() const { return meter_; }

 private:
  /// Where the model keeps the last level of the page table: above all addresses of a program.
  static constexpr uint64_t kPageTable = uint64_t{1} << 48;

  /// The line or page of the latest look-up. Another look-up of it would change nothing.
  struct Latest {
    uint64_t line = 0;
    uint32_t slot = UINT32_MAX;
    bool is(uint64_t other) const { return line == other && slot != UINT32_MAX; }
  };

  /// Huge pages are numbered above all small ones.
  uint64_t page_of(uint64_t address) const {
    return is_on_huge_pages_ ? address >> 21 | uint64_t{1} << 44 : tlb_->line_of(address);
  }

  /// Like a load, it passes through the TLB and all levels, and refreshes a line that is there.
  [[gnu::noinline]] void fetch_ahead(typename Meter::Request&& request, uint64_t address) {
    if (tlb_) meter_.on_page(request, translate(page_of(address)));
    meter_.on_prefetched_line(request, fetch(first_.line_of(address)));
  }

  [[gnu::always_inline]] LineLookup fetch(uint64_t line) {
    if (latest_line_.is(line)) return {latest_line_.slot, 0};
    const Cache::Lookup found = first_.touch(line);
    latest_line_ = {line, found.slot};
    if (found.hit) return {found.slot, 0};
    return {found.slot, outer_.empty() ? kMemory : fetch_outer(first_.address_of(line))};
  }

  [[gnu::noinline]] Level fetch_outer(uint64_t address) {
    Level level = 1;
    for (Cache& cache : outer_) {
      if (cache.touch(cache.line_of(address)).hit) return level;
      ++level;
    }
    return kMemory;
  }

  [[gnu::always_inline]] PageLookup translate(uint64_t page) {
    if (latest_page_.is(page)) return {{latest_page_.slot, true}, 0};
    const Cache::Lookup found = tlb_->touch(page);
    latest_page_ = {page, found.slot};
    if (found.hit || !second_tlb_ || second_tlb_->touch(page).hit) return {found, 0};
    return {found, fetch_outer(kPageTable + 8 * page)};
  }

  Cache first_;
  std::vector<Cache> outer_;
  std::optional<Cache> tlb_;
  std::optional<Cache> second_tlb_;
  Latest latest_line_;
  Latest latest_page_;
  /// Of the latest demand, and so of the prefetches that follow it.
  bool is_on_huge_pages_ = false;
  Meter meter_;
  Prefetcher prefetcher_;
};

}  // namespace refprof

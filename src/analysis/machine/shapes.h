// The sizes and delays of a machine's caches and TLBs: as the user writes them, or as the host has
// them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace refprof {

/// The default is the paper's. A TLB is a cache whose lines are pages.
struct CacheShape {
  uint32_t lines = 128;
  /// Equal to `lines` if it is fully associative.
  uint32_t ways = 128;
  uint64_t line_bytes = 64;

  uint64_t size_bytes() const { return lines * line_bytes; }
  bool operator==(const CacheShape&) const = default;
};

inline constexpr size_t kMaxLevels = 4;

using Picoseconds = int64_t;

/// The defaults are typical of current x86 servers.
struct Delays {
  /// The levels of cache, and then memory.
  using ByLevel = std::array<Picoseconds, kMaxLevels + 1>;

  /// The time to a line, and how long it keeps the next one waiting. Only so many misses can be
  /// open at once, but the hardware prefetcher has buffers of its own.
  ByLevel latency{1100, 3500, 13000, 30000, 100000};
  ByLevel occupancy{0, 400, 1000, 2000, 8000};
  ByLevel stream_occupancy{0, 400, 1000, 2000, 4000};
  /// By the level that has a page's entry: the time of the walk before it loads that entry, and how
  /// long the walk keeps the next one waiting.
  ByLevel page_walk{10000, 10000, 10000, 10000, 10000};
  ByLevel walk_occupancy{};
  /// What huge pages leave of the cost of walks. That is much in a virtual machine whose host has
  /// small pages.
  int64_t walk_percent_on_huge_pages = 0;
  bool operator==(const Delays&) const = default;
};

struct HierarchyShape {
  /// From the processor outwards; at least one.
  std::vector<CacheShape> levels{CacheShape()};
  std::optional<CacheShape> tlb;
  /// With one, a page that both TLBs lack is looked up in a page table, through the caches.
  std::optional<CacheShape> second_tlb;
  /// Other cores use this level and those beyond it too. It counts from 0.
  size_t first_shared_level = kMaxLevels;
  Delays delays;
  bool operator==(const HierarchyShape&) const = default;
};

/// Reads "host", or levels of the form SIZE,WAYS|full,LINE joined by "+". Fails on a shape that no
/// cache can have.
HierarchyShape parse_hierarchy(const std::string& text);

/// Reads ENTRIES,WAYS|full,PAGE.
CacheShape parse_tlb(const std::string& text);

/// This machine's data caches and first-level data TLB.
HierarchyShape host_hierarchy();

/// The most that one program can hope for on this machine, whose last level many cores share.
HierarchyShape share_of_host();

/// Adds to the caches what a server has around them: two TLBs, and other cores at the third level.
HierarchyShape as_typical_server(HierarchyShape shape, bool huge_pages = false);

}  // namespace refprof

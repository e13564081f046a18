// The sizes of a machine's caches and TLBs: as the user writes them, or as the host has them.
#pragma once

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

struct HierarchyShape {
  /// From the processor outwards; at least one.
  std::vector<CacheShape> levels{CacheShape()};
  std::optional<CacheShape> tlb;
  /// With one, a page that both TLBs lack is looked up in a page table, through the caches.
  std::optional<CacheShape> second_tlb;
  /// Other cores use this level and those beyond it too. It counts from 0.
  size_t first_shared_level = kMaxLevels;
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
